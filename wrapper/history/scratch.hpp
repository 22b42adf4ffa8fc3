#pragma once

#include "sys/guardian.hpp"

namespace kb {

/// A temporary directory that goes even if a signal ends us.
struct Scratch {
  TemporaryDirectory directory;
  Guardian guardian{[this] { directory.remove(); }};
};

} // namespace kb
