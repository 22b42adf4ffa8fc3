#pragma once

#include "wrap/compile.hpp"

namespace kb {

/// The record of one output, with its paths relative to `roots`.
Record make_record(Measurements measurements, const Output& output, const Invocation& invocation,
                   const WrapSettings& settings, const Roots& roots);

} // namespace kb
