#pragma once

#include "compiler/arguments.hpp"

namespace kb {

/// The variables that add arguments to every nvcc command.
struct ExtraFlags {
  std::string prepend; ///< NVCC_PREPEND_FLAGS
  std::string append;  ///< NVCC_APPEND_FLAGS
};

/// As the environment has them now.
ExtraFlags extra_flags();

/// A file that a command writes. All paths are absolute.
struct Output {
  fs::path path;
  std::vector<fs::path> sources; ///< The CUDA and PTX sources in it; an empty path for standard input.
  fs::path depfile;              ///< Empty if the command writes none.
};

/// What we understand of one compiler command.
struct Invocation {
  Launch launch;
  fs::path directory;
  ExtraFlags extra;
  std::vector<Argument> arguments; ///< With the extra flags, and the contents of options files.
  std::vector<Argument> ptxas_arguments;

  std::vector<Output> outputs;       ///< Empty if the command cannot produce figures.
  std::vector<fs::path> link_inputs; ///< Objects and archives, with those that -l names.

  bool intermediate = false; ///< It stops at PTX, so `outputs` will hold no machine code.
  bool device_links = false; ///< It may link relocatable device code.
  /// It seems to have no CUDA source, but has an option or a kind of file that we do not know. So its inputs
  /// are taken for sources, and what it writes decides.
  bool may_be_host_only = false;
  bool relocatable = false;
  bool lto = false;
  bool debug = false;
  bool separate_functions = false; ///< ptxas lists functions in no order that ties them to kernels.
  bool shows_ptxas = false;        ///< The user asked for ptxas's report.
  bool shows_nvlink = false;

  bool has(Role role) const;
  /// The values of all arguments in that role, with lists split at their commas.
  std::vector<std::string> values(Role role) const;
  bool measures() const { return !outputs.empty() && !intermediate; }
};

Invocation parse_invocation(Launch launch, const fs::path& directory, const ExtraFlags& extra = {});

/// The command, plus what makes the compiler print its figures.
Argv measuring_command(const Invocation& invocation);

/// Whether `path` belongs to one of CMake's or Meson's trials of the compiler.
bool is_probe_path(const fs::path& path);

} // namespace kb
