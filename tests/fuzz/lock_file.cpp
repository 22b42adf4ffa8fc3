#include "baseline/lock_file.hpp"
#include "sys/error.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::string written;
  try {
    written = kb::baseline_text(kb::parse_baseline(text, "fuzz", true));
    kb::parse_blocks(text, "fuzz", {"a.cu"});
  } catch (const kb::Error&) {
    if (written.empty()) {
      return 0; // A refusal is a right answer.
    }
  }
  // Whatever we write, we must read back as the same.
  if (kb::baseline_text(kb::parse_baseline(written, "written")) != written) {
    std::abort();
  }
  return 0;
}
