#include "binary/reader.hpp"
#include "hazards/code_facts.hpp"
#include "sys/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kb::ReadOptions options;
  options.wants_code = [](const kb::Kernel&) { return true; };
  options.on_code = [](kb::Kernel& kernel, const kb::sass::Code& code) {
    kernel.code = kb::facts_of(kernel, code);
  };
  try {
    kb::parse_binary({reinterpret_cast<const char*>(data), size}, "input", options);
  } catch (const kb::Error&) { // NOLINT(bugprone-empty-catch): refusing the input is a correct answer.
  }
  return 0;
}
