#include "compiler/build_log.hpp"
#include "model/measurements.hpp"
#include "sys/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    kb::LogReader reader("fuzz");
    reader.feed(text.substr(0, size / 2));
    reader.feed(text.substr(size / 2));
    kb::Measurements measurements = reader.finish();
    kb::normalise(measurements);
  } catch (const kb::Error&) {
    return 0; // A refusal is a right answer.
  }
  return 0;
}
