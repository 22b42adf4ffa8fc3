#pragma once

#include "model/kernel.hpp"
#include "sys/process.hpp"

namespace kb {

struct ProfileOptions {
  fs::path cupti; ///< Empty to search for it.
  std::string range;
  std::string skipped_range;
  bool is_captured = false; ///< The command gets no input, and its output is kept from our terminal.
  fs::path directory;       ///< Only for a captured command.
  Variables variables;
};

struct Profiled {
  Exit exit;
  Run run;
  std::string output;      ///< If it was captured.
  std::string failure;     ///< Why the profile is not to be relied on, and the remedy; empty if it is.
  bool is_written = false; ///< False if there was no kernel to write.
};

/// Runs the command with the recorder in each of its processes, and makes `folder` its
/// profile. An earlier profile there is replaced. However the command ends, what was gathered is kept.
Profiled record_profile(const Argv& command, const fs::path& folder, const ProfileOptions& options);

} // namespace kb
