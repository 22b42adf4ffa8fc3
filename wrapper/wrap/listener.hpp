#pragma once

#include "wrap/gate.hpp"

namespace kb {

using Relay = std::function<void(std::string_view)>;

/// How a wrapped command speaks, since it prints nothing itself.
struct Listener {
  Relay relay; ///< The compiler's standard error, and our own remarks.
  /// `inputs` is what the commands that a message suggests should read.
  std::function<void(const Gate& gate, const Verdict& verdict, const fs::path& inputs)> show;
};

} // namespace kb
