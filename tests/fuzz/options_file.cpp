#include "compiler/options_file.hpp"
#include "compiler/depfile.hpp"
#include "compiler/invocation.hpp"
#include "sys/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  kb::depfile_inputs(kb::depfile_with(text, {"a b"}));
  for (const char* compiler : {"nvcc", "clang++", "ptxas"}) {
    try {
      kb::Argv argv = kb::split_options(text, compiler[0] == 'c');
      argv.insert(argv.begin(), compiler);
      kb::measuring_command(kb::parse_invocation(kb::split_launch(argv), "/nonexistent"));
    } catch (const kb::Error&) {
      continue; // A refusal is a right answer.
    }
  }
  return 0;
}
