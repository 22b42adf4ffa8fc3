#pragma once

#include "cli/options.hpp"

namespace kb {

constexpr int k_within_budget = 0;
constexpr int k_violation = 1;
constexpr int k_could_not_tell = 2;

/// All of the program; `argv` starts with its own name. Each command returns the exit status or throws an
/// Error.
int run_command_line(const Argv& argv);

int run_wrap(const Options& options, const Argv& command);
/// `command` starts with "nvcc", for which the real one is found.
int run_drop_in(const Argv& command);
int run_check(const Options& options);
int run_report(const Options& options);
int run_init(const Options& options);
int run_baseline(const Options& options);
int run_diff(const Options& options);
int run_explain(const Options& options);
int run_tune(const Options& options);
int run_doctor(const Options& options);

/// The two steps that the CMake module adds to a build.
int run_cmake_recheck(const Options& options);
int run_cmake_finish(const Options& options);

} // namespace kb
