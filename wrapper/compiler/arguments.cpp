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

// Every option that `nvcc --help` lists, from 12.0 to 13.2. A test holds the table to that.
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
    {"--output-file", "-o", value, Role::output},
    {"--output-directory", "-odir", value, Role::output_directory},
    {"--x", "-x", value, Role::language},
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
    {"--verbose", "-v", nothing, Role::other},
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
    {"--Wdefault-stream-launch", "-Wdefault-stream-launch", nothing, Role::other},
    {"--Wext-lambda-captures-this", "-Wext-lambda-captures-this", nothing, Role::other},
    {"--Wmissing-launch-bounds", "-Wmissing-launch-bounds", nothing, Role::other},
    {"--Wno-deprecated-declarations", "-Wno-deprecated-declarations", nothing, Role::other},
    {"--Wno-deprecated-gpu-targets", "-Wno-deprecated-gpu-targets", nothing, Role::other},
    {"--Wreorder", "-Wreorder", nothing, Role::other},
    {"--allow-unsupported-compiler", "-allow-unsupported-compiler", nothing, Role::other},
    {"--augment-host-linker-script", "-aug-hls", nothing, Role::other},
    {"--brief-diagnostics", "-brief-diag", value, Role::other},
    {"--compile-as-tools-patch", "-astoolspatch", nothing, Role::other},
    {"--compress-mode", "-compress-mode", value, Role::other},
    {"--debug", "-g", nothing, Role::other},
    {"--dependency-drive-prefix", "-ddp", value, Role::other},
    {"--device-entity-has-hidden-visibility", "-device-entity-has-hidden-visibility", value, Role::other},
    {"--device-stack-protector", "-device-stack-protector", value, Role::other},
    {"--disable-warnings", "-w", nothing, Role::other},
    {"--display-error-number", "-err-no", nothing, Role::other},
    {"--dont-use-profile", "-noprof", nothing, Role::other},
    {"--drive-prefix", "-dp", value, Role::other},
    {"--expt-extended-lambda", "-expt-extended-lambda", nothing, Role::other},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", nothing, Role::other},
    {"--extended-lambda", "-extended-lambda", nothing, Role::other},
    {"--extensible-whole-program", "-ewp", nothing, Role::other},
    {"--extra-device-vectorization", "-extra-device-vectorization", nothing, Role::other},
    {"--fdevice-sanitize", "-fdevice-sanitize", value, Role::other},
    {"--fmad", "-fmad", value, Role::other},
    {"--force-cl-env-setup", "-force-cl-env-setup", nothing, Role::other},
    {"--forward-unknown-opts", "-forward-unknown-opts", nothing, Role::other},
    {"--forward-unknown-to-host-compiler", "-forward-unknown-to-host-compiler", nothing, Role::other},
    {"--forward-unknown-to-host-linker", "-forward-unknown-to-host-linker", nothing, Role::other},
    {"--ftemplate-backtrace-limit", "-ftemplate-backtrace-limit", value, Role::other},
    {"--ftemplate-depth", "-ftemplate-depth", value, Role::other},
    {"--ftz", "-ftz", value, Role::other},
    {"--gen-opt-lto", "-gen-opt-lto", nothing, Role::other},
    {"--host-linker-script", "-hls", value, Role::other},
    {"--host-relocatable-link", "-r", nothing, Role::other},
    {"--input-drive-prefix", "-idp", value, Role::other},
    {"--jobserver", "-jobserver", nothing, Role::other},
    {"--jump-table-density", "-jtd", value, Role::other},
    {"--keep-device-functions", "-keep-device-functions", nothing, Role::other},
    {"--m64", "-m64", nothing, Role::other},
    {"--no-align-double", "", nothing, Role::other},
    {"--no-compress", "-no-compress", nothing, Role::other},
    {"--no-display-error-number", "-no-err-no", nothing, Role::other},
    {"--no-exceptions", "-noeh", nothing, Role::other},
    {"--no-host-device-initializer-list", "-nohdinitlist", nothing, Role::other},
    {"--no-host-device-move-forward", "-nohdmoveforward", nothing, Role::other},
    {"--prec-div", "-prec-div", value, Role::other},
    {"--prec-sqrt", "-prec-sqrt", value, Role::other},
    {"--profile", "-pg", nothing, Role::other},
    {"--qpp-config", "-qpp-config", value, Role::other},
    {"--relocatable-link", "-r", nothing, Role::other},
    {"--relocatable-ptx", "-reloc-ptx", nothing, Role::other},
    {"--restrict", "-restrict", nothing, Role::other},
    {"--sanitize", "-sanitize", value, Role::other},
    {"--shared", "-shared", nothing, Role::other},
    {"--skip-ptx-semantics-check", "-skip-ptx-semantics-check", nothing, Role::other},
    {"--source-in-ptx", "-src-in-ptx", nothing, Role::other},
    {"--split-compile-extended", "-split-compile-extended", value, Role::other},
    {"--static-global-template-stub", "-static-global-template-stub", value, Role::other},
    {"--use-local-env", "-use-local-env", nothing, Role::other},
    {"--verbose2", "-v2", nothing, Role::other},
    {"--version-ident", "-dQ", value, Role::other},
};

constexpr Option k_clang_options[] = {
    {"--preprocess", "-E", nothing, Role::no_code},
    {"--dependencies", "-M", nothing, Role::no_code},
    {"--user-dependencies", "-MM", nothing, Role::no_code},
    {"--assemble", "-S", nothing, Role::no_code},
    {"--version", "-###", nothing, Role::no_code},
    {"--help", "-fsyntax-only", nothing, Role::no_code},
    {"--cuda-host-only", "--offload-host-only", nothing, Role::side},
    {"--cuda-device-only", "--offload-device-only", nothing, Role::side},
    {"--cuda-compile-host-device", "--offload-host-device", nothing, Role::side},
    {"--", "", nothing, Role::end_of_options},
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
    {"-mllvm", "-Xassembler", value, Role::other},
    {"-Xarch_host", "-Xarch_device", value, Role::other},
    {"-Xpreprocessor", "-Xcuda-fatbinary", value, Role::other},
    {"-Xoffload-linker", "-Xanalyzer", value, Role::other},
    {"-include-pch", "-isysroot", value, Role::other},
    {"--serialize-diagnostics", "-MJ", value, Role::other},
    {"--target", "-target", value, Role::other},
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
  return {.role = Role::other, .words = {word}, .is_unknown = true};
}

struct Expansion {
  Tool tool;
  fs::path directory;
  std::vector<Argument> arguments;
  std::size_t bytes = 0;
  bool only_inputs = false; ///< After clang's "--".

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
      if (only_inputs) {
        arguments.push_back({Role::input, words[index], {words[index]}});
        ++index;
        continue;
      }
      Argument argument = next_argument(options_of(tool), words, index);
      only_inputs = argument.role == Role::end_of_options;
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
