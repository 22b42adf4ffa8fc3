#include "store/profile.hpp"

#include "model/run.hpp"
#include "sys/error.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kb::Run run;
  try {
    run = kb::parse_profile({reinterpret_cast<const char*>(data), size}, "fuzz");
  } catch (const kb::Error&) {
    return 0; // A refusal is a right answer.
  }
  kb::add_run(run, kb::Run(run));
  for (const auto& [key, kernel] : run.kernels) {
    for (const auto& [launch, timing] : kernel.launches) {
      kb::launch_text(launch);
      if (const double share = kb::share_of(timing, run); !(share >= 0 && share <= 100.001)) {
        std::abort();
      }
    }
  }
  // Whatever we write, we must read back as the same.
  const std::string written = kb::profile_text(run);
  if (kb::parse_profile(written, "written").kernels.size() != run.kernels.size()) {
    std::abort();
  }
  return 0;
}
