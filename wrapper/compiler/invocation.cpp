#include "compiler/invocation.hpp"

#include "compiler/options_file.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

bool any_in_role(const std::vector<Argument>& arguments, Role role) {
  return std::ranges::find(arguments, role, &Argument::role) != arguments.end();
}

std::string last_value(const std::vector<Argument>& arguments, Role role) {
  const auto found =
      std::find_if(arguments.rbegin(), arguments.rend(), [&](const Argument& a) { return a.role == role; });
  return found == arguments.rend() ? "" : found->value;
}

/// What -Xptxas or -Xnvlink pass on. The two tools spell -v and -optf alike.
std::vector<Argument> passed_on(const Invocation& invocation, Role role) {
  Argv words;
  for (const std::string& value : invocation.values(role)) {
    std::ranges::move(split_options(value), std::back_inserter(words));
  }
  return read_arguments(Tool::ptxas, words, invocation.directory);
}

fs::path located(const Invocation& invocation, const fs::path& path) {
  return (invocation.directory / path).lexically_normal();
}

enum class InputType : std::uint8_t { device_source, host_source, link_input, unknown };

InputType type_of(const fs::path& path, std::string_view language, Tool tool) {
  const auto is_one_of = [](std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (tool == Tool::ptxas || is_one_of(language, {"cu", "cuda", "cuda-cpp-output"})) {
    // A word that names no file is the value of an option that we do not know.
    return path.empty() || is_file(path) ? InputType::device_source : InputType::unknown;
  }
  const std::string ending = path.extension();
  if (language.empty() && is_one_of(ending, {".o", ".obj", ".a", ".lib", ".lo", ".cubin", ".fatbin"})) {
    return InputType::link_input;
  }
  if (!language.empty() || is_one_of(ending, {".c", ".cc", ".cpp", ".cxx", ".i", ".ii", ".so"})) {
    return InputType::host_source;
  }
  return is_one_of(ending, {".cu", ".cup", ".cui", ".ptx"}) ? InputType::device_source : InputType::unknown;
}

/// Returns the sources with device code, and notes the link's inputs.
std::vector<fs::path> sort_inputs(Invocation& invocation) {
  const Tool tool = invocation.launch.tool;
  std::vector<fs::path> sources;
  std::vector<fs::path> others;
  bool has_unknown = std::ranges::any_of(invocation.arguments, &Argument::is_unknown);
  // nvcc's -x holds for the whole command, clang's for the files after it.
  std::string language = tool == Tool::nvcc ? last_value(invocation.arguments, Role::language) : "";
  for (const Argument& argument : invocation.arguments) {
    if (argument.role == Role::language && tool == Tool::clang) {
      language = argument.value == "none" ? "" : argument.value;
    }
    if (argument.role != Role::input) {
      continue;
    }
    const fs::path path = argument.value == "-" ? fs::path() : located(invocation, argument.value);
    const InputType type = type_of(path, language, tool);
    const bool is_packed =
        path.extension() == ".cubin" && invocation.has(Role::fatbin) && !invocation.has(Role::device_link);
    if (type == InputType::device_source || is_packed) {
      sources.push_back(path);
    } else if (type == InputType::link_input) {
      invocation.link_inputs.push_back(path);
    } else if (is_file(path)) {
      others.push_back(path);
      has_unknown = has_unknown || type == InputType::unknown;
    }
  }
  if (tool == Tool::nvcc && has_unknown && sources.empty() && invocation.link_inputs.empty()) {
    invocation.may_be_host_only = true;
    sources = std::move(others);
  }
  for (const std::string& library : invocation.values(Role::link_library)) {
    for (const std::string& folder : invocation.values(Role::library_path)) {
      if (const fs::path path = located(invocation, folder) / sprint("lib{}.a", library); is_file(path)) {
        invocation.link_inputs.push_back(path);
        break;
      }
    }
  }
  return sources;
}

/// The ending of the file that each source becomes; empty if all go into one file.
std::string_view suffix_per_source(const Invocation& invocation) {
  // With -dlink, -cubin and -fatbin name the form of the link's output, but the other phases stop before it.
  const bool links_to_image = invocation.has(Role::device_link) &&
                              (invocation.has(Role::cubin) || invocation.has(Role::fatbin)) &&
                              !invocation.intermediate;
  if (links_to_image || invocation.launch.tool == Tool::ptxas) {
    return "";
  }
  for (const auto& [role, suffix] : {std::pair(Role::cubin, ".cubin"), std::pair(Role::fatbin, ".fatbin"),
                                     std::pair(Role::host_source, ".cu.cpp.ii"),
                                     std::pair(Role::intermediate, ".ptx"), std::pair(Role::compile, ".o")}) {
    if (invocation.has(role)) {
      return suffix;
    }
  }
  return invocation.launch.tool == Tool::nvcc && invocation.has(Role::compile_relocatable) ? ".o" : "";
}

std::string_view joint_output_name(const Invocation& invocation) {
  if (invocation.launch.tool == Tool::ptxas) {
    return "elf.o";
  }
  if (invocation.has(Role::device_link)) {
    return invocation.has(Role::cubin)    ? "a_dlink.cubin"
           : invocation.has(Role::fatbin) ? "a_dlink.fatbin"
                                          : "a_dlink.o";
  }
  return invocation.has(Role::library) ? "a.a" : "a.out";
}

Output output_for(const Invocation& invocation, const fs::path& default_name, std::vector<fs::path> sources) {
  const std::string named = last_value(invocation.arguments, Role::output);
  const fs::path folder = last_value(invocation.arguments, Role::output_directory);
  Output output{located(invocation, named.empty() ? folder / default_name : fs::path(named)),
                std::move(sources)};
  if (invocation.has(Role::all_dependencies) || invocation.has(Role::user_dependencies)) {
    const std::string depfile = last_value(invocation.arguments, Role::dependency_file);
    output.depfile =
        depfile.empty() ? fs::path(output.path).replace_extension(".d") : located(invocation, depfile);
  }
  return output;
}

void find_outputs(Invocation& invocation) {
  const std::vector<fs::path> sources = sort_inputs(invocation);
  if (const std::string_view suffix = suffix_per_source(invocation); !suffix.empty()) {
    for (const fs::path& source : sources) {
      const std::string stem = source.empty() ? "-" : source.stem();
      invocation.outputs.push_back(output_for(invocation, sprint("{}{}", stem, suffix), {source}));
    }
    return;
  }
  const bool links = invocation.has(Role::device_link) ||
                     (!invocation.has(Role::library) && !invocation.has(Role::no_device_link));
  invocation.device_links = invocation.launch.tool == Tool::nvcc && links &&
                            (!invocation.link_inputs.empty() || (invocation.relocatable && !sources.empty()));
  if (!sources.empty() || invocation.device_links) {
    invocation.outputs.push_back(output_for(invocation, joint_output_name(invocation), sources));
  }
}

bool is_host_only(const Invocation& invocation) {
  const std::vector<Argument>& arguments = invocation.arguments;
  const auto side = std::find_if(arguments.rbegin(), arguments.rend(),
                                 [](const Argument& a) { return a.role == Role::side; });
  return side != arguments.rend() && side->words[0].ends_with("-host-only");
}

void read_modes(Invocation& invocation) {
  const Tool tool = invocation.launch.tool;
  const std::vector<Argument>& ptxas = invocation.ptxas_arguments;
  const auto anywhere = [&](Role role) { return invocation.has(role) || any_in_role(ptxas, role); };
  const auto names_lto = [](const Argument& a) {
    return (a.role == Role::generate_code || a.role == Role::code || a.role == Role::architecture) &&
           contains(a.value, "lto_");
  };
  const std::string fast =
      last_value(invocation.arguments, Role::fast_compile) + last_value(ptxas, Role::fast_compile);
  invocation.intermediate = invocation.has(Role::intermediate);
  invocation.lto = invocation.has(Role::lto) || std::ranges::any_of(invocation.arguments, names_lto);
  invocation.relocatable = anywhere(Role::compile_relocatable) || invocation.lto ||
                           invocation.has(Role::device_link) ||
                           last_value(invocation.arguments, Role::relocatable) == "true";
  invocation.debug = anywhere(Role::debug);
  invocation.separate_functions =
      invocation.relocatable || invocation.debug || (!fast.empty() && fast != "0");
  // With relocatable code, --resource-usage speaks at the link only.
  const bool usage = invocation.has(Role::resource_usage);
  invocation.shows_ptxas = anywhere(Role::verbose) || (usage && !invocation.relocatable);
  invocation.shows_nvlink =
      usage ||
      (tool == Tool::nvcc && any_in_role(passed_on(invocation, Role::nvlink_options), Role::verbose));
}

} // namespace

ExtraFlags extra_flags() {
  return {environment("NVCC_PREPEND_FLAGS"), environment("NVCC_APPEND_FLAGS")};
}

bool Invocation::has(Role role) const {
  return any_in_role(arguments, role);
}

std::vector<std::string> Invocation::values(Role role) const {
  std::vector<std::string> all;
  for (const Argument& argument : arguments) {
    if (argument.role == role) {
      for (const std::string_view value : split(argument.value, ',')) {
        all.emplace_back(value);
      }
    }
  }
  return all;
}

Invocation parse_invocation(Launch launch, const fs::path& directory, const ExtraFlags& extra) {
  Invocation invocation{std::move(launch), directory, extra};
  const Tool tool = invocation.launch.tool;
  if (tool == Tool::other) {
    return invocation;
  }
  Argv words = split_flags_variable(tool == Tool::nvcc ? extra.prepend : "");
  words.insert(words.end(), invocation.launch.arguments.begin(), invocation.launch.arguments.end());
  std::ranges::move(split_flags_variable(tool == Tool::nvcc ? extra.append : ""), std::back_inserter(words));
  invocation.arguments = read_arguments(tool, words, directory);
  invocation.ptxas_arguments = passed_on(invocation, Role::ptxas_options);
  read_modes(invocation);
  if (!invocation.has(Role::no_code) && !is_host_only(invocation)) {
    find_outputs(invocation);
  }
  std::erase_if(invocation.outputs, [](const Output& output) {
    return is_probe_path(output.path) || std::ranges::any_of(output.sources, is_probe_path);
  });
  return invocation;
}

Argv measuring_command(const Invocation& invocation) {
  Argv argv = invocation.launch.argv();
  switch (invocation.launch.tool) {
  case Tool::clang:
    // After a "--", which may be in an options file, it would be a file's name.
    argv.insert(argv.end() -
                    (invocation.has(Role::end_of_options) ? std::ssize(invocation.launch.arguments) : 0),
                {"-Xcuda-ptxas", "-v"});
    break;
  case Tool::ptxas:
    argv.emplace_back("-v");
    break;
  default:
    // One word: ccache 4.14 takes "-Xptxas -v" apart, and then caches nothing.
    argv.emplace_back("-Xptxas=-v");
  }
  if (invocation.device_links) {
    argv.emplace_back("-Xnvlink=-v");
  }
  return argv;
}

bool is_probe_path(const fs::path& path) {
  const auto within = [&](std::string_view part) { return contains(path.native(), part); };
  return within("/CMakeFiles/CMakeScratch/") || within("/CMakeFiles/CMakeTmp/") ||
         within("/CompilerIdCUDA/") || within("/CMakeFiles/cmTC_") || within("/CMakeFiles/CheckCUDA/") ||
         within("/_CMakeLTOTest-") || within("/CMakeCUDACompilerId.") || within("/meson-private/");
}

} // namespace kb
