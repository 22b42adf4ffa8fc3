#include "binary/reader.hpp"
#include "sys/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    kb::parse_binary({reinterpret_cast<const char*>(data), size}, "input", {});
  } catch (const kb::Error&) { // NOLINT(bugprone-empty-catch): refusing the input is a correct answer.
  }
  return 0;
}
