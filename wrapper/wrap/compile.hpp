#pragma once

#include "wrap/listener.hpp"

namespace kb {

/// What a wrapped command runs under.
struct WrapSettings {
  Mode mode = Mode::error;
  fs::path budget; ///< Empty if there is none.
  std::string variant;
  bool may_compile_for_lines = true;
  std::optional<ModuleSettings> module;
  fs::path trigger; ///< Under the module, the file whose change makes the build run the command again.
};

struct WrapResult {
  Exit compiler;
  bool passes = true;
};

/// Runs one compile or link that can produce figures, records them and judges them.
WrapResult run_wrapped(const Invocation& invocation, const WrapSettings& settings, const Listener& listener);

} // namespace kb
