#include "compiler/arguments.hpp"

#include "compiler/options_file.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

enum class Takes : std::uint8_t {
  nothing,
  value,  ///< After "=", or as the next word.
  joined, ///< Also directly after the short name: -Idir.
};

struct Option {
  std::string_view long_name;
  std::string_view short_name;
  Takes takes;
  Role role;
};

using enum Takes;

// An option is here if it means something to us, or if its value could be mistaken for an input file.
constexpr Option k_nvcc_options[] = {
    {"--options-file", "-optf", value, Role::options_file},
    {"--preprocess", "-E", nothing, Role::no_code},
    {"--generate-dependencies", "-M", nothing, Role::no_code},
    {"--generate-nonsystem-dependencies", "-MM", nothing, Role::no_code},
    {"--dryrun", "-dryrun", nothing, Role::no_code},
    {"--clean-targets", "-clean", nothing, Role::no_code},
    {"--fdevice-syntax-only", "-fdevice-syntax-only", nothing, Role::no_code},
    {"--list-gpu-code", "-code-ls", nothing, Role::no_code},
    {"--list-gpu-arch", "-arch-ls", nothing, Role::no_code},
    {"--help", "-h", nothing, Role::no_code},
    {"--version", "-V", nothing, Role::no_code},
    {"--ptx", "-ptx", nothing, Role::intermediate},
    {"--optix-ir", "-optix-ir", nothing, Role::intermediate},
    {"--ltoir", "-ltoir", nothing, Role::intermediate},
    {"--compile", "-c", nothing, Role::compile},
    {"--device-w", "-dw", nothing, Role::compile},
    {"--device-c", "-dc", nothing, Role::compile_relocatable},
    {"--cubin", "-cubin", nothing, Role::cubin},
    {"--fatbin", "-fatbin", nothing, Role::fatbin},
    {"--cuda", "-cuda", nothing, Role::host_source},
    {"--lib", "-lib", nothing, Role::library},
    {"--link", "-link", nothing, Role::other},
    {"--device-link", "-dlink", nothing, Role::device_link},
    {"--no-device-link", "-nodlink", nothing, Role::no_device_link},
    {"--run", "-run", nothing, Role::run},
    {"--output-file", "-o", joined, Role::output},
    {"--output-directory", "-odir", value, Role::output_directory},
    {"--x", "-x", joined, Role::language},
    {"--relocatable-device-code", "-rdc", value, Role::relocatable},
    {"--dlink-time-opt", "-dlto", nothing, Role::lto},
    {"--lto", "-lto", nothing, Role::lto},
    {"--device-debug", "-G", nothing, Role::debug},
    {"--Ofast-compile", "-Ofc", value, Role::fast_compile},
    {"--threads", "-t", joined, Role::threads},
    {"--gpu-architecture", "-arch", value, Role::architecture},
    {"--gpu-code", "-code", value, Role::code},
    {"--generate-code", "-gencode", value, Role::generate_code},
    {"--maxrregcount", "-maxrregcount", value, Role::register_cap},
    {"--use_fast_math", "-use_fast_math", nothing, Role::fast_math},
    {"--ptxas-options", "-Xptxas", value, Role::ptxas_options},
    {"--nvlink-options", "-Xnvlink", value, Role::nvlink_options},
    {"--compiler-options", "-Xcompiler", value, Role::host_options},
    {"--compiler-bindir", "-ccbin", value, Role::host_compiler},
    {"--resource-usage", "-res-usage", nothing, Role::resource_usage},
    {"--generate-dependencies-with-compile", "-MD", nothing, Role::all_dependencies},
    {"--generate-nonsystem-dependencies-with-compile", "-MMD", nothing, Role::user_dependencies},
    {"--dependency-output", "-MF", value, Role::dependency_file},
    {"--dependency-target-name", "-MT", value, Role::dependency_detail},
    {"--generate-dependency-targets", "-MP", nothing, Role::dependency_detail},
    {"--include-path", "-I", joined, Role::include},
    {"--system-include", "-isystem", value, Role::system_include},
    {"--library", "-l", joined, Role::link_library},
    {"--library-path", "-L", joined, Role::library_path},
    {"--keep", "-keep", nothing, Role::side_files},
    {"--save-temps", "-save-temps", nothing, Role::side_files},
    {"--keep-dir", "-keep-dir", value, Role::side_files},
    {"--time", "-time", value, Role::side_files},
    {"--fdevice-time-trace", "-fdevice-time-trace", value, Role::side_files},
    {"--objdir-as-tempdir", "-objtemp", nothing, Role::side_files},
    {"--generate-line-info", "-lineinfo", nothing, Role::other},
    {"--pre-include", "-include", value, Role::other},
    {"--define-macro", "-D", joined, Role::other},
    {"--undefine-macro", "-U", joined, Role::other},
    {"--optimize", "-O", joined, Role::other},
    {"--machine", "-m", value, Role::other},
    {"--std", "-std", value, Role::other},
    {"--entries", "-e", value, Role::other},
    {"--linker-options", "-Xlinker", value, Role::other},
    {"--archive-options", "-Xarchive", value, Role::other},
    {"--cudafe-options", "-Xcudafe", value, Role::other},
    {"--fatbin-options", "-Xfatbin", value, Role::other},
    {"--cicc-options", "-Xcicc", value, Role::other},
    {"--archiver-binary", "-arbin", value, Role::other},
    {"--cudart", "-cudart", value, Role::other},
    {"--cudadevrt", "-cudadevrt", value, Role::other},
    {"--libdevice-directory", "-ldir", value, Role::other},
    {"--target-directory", "-target-dir", value, Role::other},
    {"--optimization-info", "-opt-info", value, Role::other},
    {"--dopt", "-dopt", value, Role::other},
    {"--run-args", "-run-args", value, Role::other},
    {"--split-compile", "-split-compile", value, Role::other},
    {"--default-stream", "-default-stream", value, Role::other},
    {"--Werror", "-Werror", value, Role::other},
    {"--diag-error", "-diag-error", value, Role::other},
    {"--diag-suppress", "-diag-suppress", value, Role::other},
    {"--diag-warn", "-diag-warn", value, Role::other},
    {"--frandom-seed", "-frandom-seed", value, Role::other},
};

constexpr Option k_clang_options[] = {
    {"--preprocess", "-E", nothing, Role::no_code},
    {"--dependencies", "-M", nothing, Role::no_code},
    {"--user-dependencies", "-MM", nothing, Role::no_code},
    {"--assemble", "-S", nothing, Role::no_code},
    {"--version", "-###", nothing, Role::no_code},
    {"--help", "-fsyntax-only", nothing, Role::no_code},
    {"--cuda-host-only", "--offload-host-only", nothing, Role::no_code},
    {"--compile", "-c", nothing, Role::compile},
    {"--output", "-o", joined, Role::output},
    {"--language", "-x", joined, Role::language},
    {"-fgpu-rdc", "-fcuda-rdc", nothing, Role::compile_relocatable},
    {"--cuda-noopt-device-debug", "", nothing, Role::debug},
    {"--offload-arch", "--cuda-gpu-arch", value, Role::code},
    {"-Xcuda-ptxas", "", value, Role::ptxas_options},
    {"--verbose", "-v", nothing, Role::verbose},
    {"--write-dependencies", "-MD", nothing, Role::all_dependencies},
    {"--write-user-dependencies", "-MMD", nothing, Role::user_dependencies},
    {"", "-MF", joined, Role::dependency_file},
    {"-MQ", "-MT", value, Role::dependency_detail},
    {"--include-directory", "-I", joined, Role::include},
    {"", "-iquote", joined, Role::include},
    {"-idirafter", "-isystem", joined, Role::system_include},
    {"--cuda-path", "", value, Role::host_compiler},
    {"-imacros", "-include", value, Role::other},
    {"-Xlinker", "-Xclang", value, Role::other},
    {"--define-macro", "-D", joined, Role::other},
};

constexpr Option k_ptxas_options[] = {
    {"--options-file", "-optf", value, Role::options_file},
    {"--help", "-h", nothing, Role::no_code},
    {"--version", "-V", nothing, Role::no_code},
    {"--output-file", "-o", value, Role::output},
    {"--gpu-name", "-arch", value, Role::architecture},
    {"--compile-only", "-c", nothing, Role::compile_relocatable},
    {"--device-debug", "-g", nothing, Role::debug},
    {"--Ofast-compile", "-Ofc", value, Role::fast_compile},
    {"--verbose", "-v", nothing, Role::verbose},
    {"--maxrregcount", "-maxrregcount", value, Role::register_cap},
    {"--opt-level", "-O", joined, Role::other},
    {"--entry", "-e", value, Role::other},
    {"--machine", "-m", joined, Role::other},
};

std::span<const Option> options_of(Tool tool) {
  switch (tool) {
  case Tool::clang:
    return k_clang_options;
  case Tool::ptxas:
    return k_ptxas_options;
  default:
    return k_nvcc_options;
  }
}

/// Reads the argument at `index`, and moves `index` past it.
Argument next_argument(std::span<const Option> options, const Argv& words, std::size_t& index) {
  const std::string& word = words[index++];
  if (word.size() < 2 || word[0] != '-') {
    return {Role::input, word, {word}};
  }
  const std::string_view name = std::string_view(word).substr(0, word.find('='));
  for (const Option& option : options) {
    if (name != option.long_name && name != option.short_name) {
      continue;
    }
    if (name.size() == word.size() && option.takes != nothing && index < words.size()) {
      const std::string& next = words[index++];
      return {option.role, next, {word, next}};
    }
    return {option.role, word.substr(std::min(name.size() + 1, word.size())), {word}};
  }
  for (const Option& option : options) {
    if (option.takes == joined && word.starts_with(option.short_name)) {
      return {option.role, word.substr(option.short_name.size()), {word}};
    }
  }
  return {Role::other, "", {word}};
}

struct Expansion {
  Tool tool;
  fs::path directory;
  std::vector<Argument> arguments;
  std::size_t bytes = 0;

  void add_file(std::string_view name, int depth) {
    const fs::path path = directory / name;
    if (!is_file(path)) {
      // The compiler will say so in its own words, but a recorded command has lost some of its arguments.
      arguments.push_back({Role::options_file, std::string(name), {sprint("--options-file={}", name)}});
      return;
    }
    const std::string text = read_file(path, k_max_options_bytes);
    // Each file counts for at least a block, or empty files that name each other could go on for ever.
    bytes += std::max<std::size_t>(text.size(), 4096);
    if (depth >= k_max_options_depth || bytes > k_max_options_bytes) {
      throw Error(
          "{}: options files nest more than {} deep or add up to more than {} MiB; does one name itself?",
          name, k_max_options_depth, k_max_options_bytes / k_mib);
    }
    add(split_options(text, tool == Tool::clang), depth + 1);
  }

  void add(const Argv& words, int depth) {
    for (std::size_t index = 0; index < words.size();) {
      Argument argument = next_argument(options_of(tool), words, index);
      if (argument.role == Role::options_file) {
        for (const std::string_view name : split(argument.value, ',')) {
          add_file(name, depth);
        }
      } else if (tool == Tool::clang && argument.role == Role::input && argument.value.starts_with('@')) {
        add_file(argument.value.substr(1), depth);
      } else {
        arguments.push_back(std::move(argument));
      }
    }
  }
};

} // namespace

std::vector<Argument> read_arguments(Tool tool, const Argv& words, const fs::path& directory) {
  Expansion expansion{tool, directory};
  expansion.add(words, 0);
  return std::move(expansion.arguments);
}

} // namespace kb
