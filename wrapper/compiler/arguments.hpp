#pragma once

#include "compiler/launch.hpp"

namespace kb {

/// What an argument means to us, whichever compiler and spelling it has.
enum class Role : std::uint8_t {
  input,
  other,
  options_file,
  end_of_options, ///< clang's --
  side,           ///< Whether clang compiles for the host, the device or both; the last one counts.
  no_code,        ///< The command makes no machine code: -E, --version.
  intermediate,   ///< -ptx, -optix-ir, -ltoir
  compile,
  compile_relocatable,
  cubin,
  fatbin,
  host_source, ///< -cuda
  library,     ///< -lib
  device_link,
  no_device_link,
  run,
  output,
  output_directory,
  language,
  relocatable,
  lto,
  debug,
  fast_compile,
  threads,
  architecture,
  code,
  generate_code,
  register_cap,
  fast_math,
  ptxas_options,
  nvlink_options,
  host_options,
  host_compiler,
  resource_usage,
  verbose,
  all_dependencies,
  user_dependencies,
  dependency_file,
  dependency_detail, ///< -MT, -MP
  include,
  system_include,
  link_library,
  library_path,
  side_files, ///< Writes files beside the output: --keep, --time.
};

struct Argument {
  Role role = Role::other;
  std::string value;
  Argv words;              ///< As it was written.
  bool is_unknown = false; ///< An option that is in none of our tables.
};

/// The arguments with every options file that exists replaced by its contents. Relative files are in
/// `directory`.
std::vector<Argument> read_arguments(Tool tool, const Argv& words, const fs::path& directory);

} // namespace kb
