#pragma once

#include "compiler/diagnostics.hpp"
#include "compiler/invocation.hpp"
#include "wrap/listener.hpp"

namespace kb {

struct CompilerRun {
  Exit exit;
  std::vector<Report> reports;
};

/// Runs the compiler with its report switched on, and passes on all of its standard error, as it comes, but
/// for the lines that this caused.
CompilerRun run_compiler(const Invocation& invocation, const Variables& variables, const Guardian& guardian,
                         const Relay& relay);

/// Runs the command exactly as it was given.
Exit run_unmeasured(const Invocation& invocation, const Guardian& guardian, const Relay& relay);

} // namespace kb
