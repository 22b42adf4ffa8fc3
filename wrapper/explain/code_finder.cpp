#include "explain/code_finder.hpp"

#include "budget/launches.hpp"
#include "explain/shared_spills.hpp"
#include "explain/source_texts.hpp"
#include "model/name.hpp"
#include "replay/replayer.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

/// A library may hold several kernels of one symbol. An object's own has other figures once it is linked.
std::optional<KernelCode> read_kernel_code(const CodeFile& file, const Kernel& kernel) {
  std::vector<KernelCode> all = read_code(file.path, {kernel.symbol, kernel.arch});
  std::erase_if(all, [&](const KernelCode& each) {
    return each.kernel.arch != kernel.arch || each.code.functions.empty();
  });
  const auto same =
      std::ranges::find(all, kernel.registers, [](const auto& each) { return each.kernel.registers; });
  if (same != all.end()) {
    return std::move(*same);
  }
  return file.command && !all.empty() ? std::optional(std::move(all.front())) : std::nullopt;
}

/// A symbol in an anonymous namespace differs from one compile to the next, so names are compared.
std::optional<KernelCode> twin_in(std::string_view cubin, const Kernel& kernel,
                                  const std::function<bool(const KernelCode&)>& is_same) {
  const std::string name = identity(kernel.name);
  ReadOptions options{.keep_code = true};
  options.wants_code = [&](const Kernel& each) { return identity(demangle(each.symbol)) == name; };
  for (DeviceImage& image : parse_binary(cubin, "the compile with -lineinfo", options)) {
    for (auto& [index, code] : image.code) {
      if (KernelCode fresh{std::move(image.kernels[index]), std::move(code)}; is_same(fresh)) {
        return fresh;
      }
    }
  }
  return std::nullopt;
}

bool has_same_figures(const Kernel& one, const Kernel& other) {
  const auto fields = {&Kernel::registers, &Kernel::stack_frame, &Kernel::shared_memory, &Kernel::code_size};
  return std::ranges::all_of(fields, [&](const auto field) { return one.*field == other.*field; });
}

SourceTexts read_sources(const std::vector<std::string>& paths) {
  SourceTexts sources;
  for (const std::string& path : paths) {
    if (auto text = read_source(path)) {
      sources.emplace(path, std::move(*text));
    }
  }
  return sources;
}

/// `binary` is the bytes that the code came from.
KernelStudy study_found(const KernelBuild& build, KernelCode found, std::string_view binary,
                        SourceTexts sources) {
  const Kernel& kernel = *build.kernel;
  KernelStudy study = study_kernel(kernel, std::move(found.code), std::move(sources),
                                   known_launch(kernel, *build.assessment));
  if (!found.kernel.spill_sites.empty()) {
    study.kernel.spill_sites = std::move(found.kernel.spill_sites);
  }
  if (kernel.shared_memory > 0) {
    study.shared_spills = find_shared_spills(binary, study.code);
  }
  return study;
}

bool may_be_edited(const std::string& source, const CodeFile& file) {
  if (source == file.path.native() + ".cu") {
    return false; // CuPy saves the source just after the cubin.
  }
  const auto text = file_state(source.c_str());
  const auto binary = file_state(file.path.c_str());
  return text && binary && (file.superseded || text->modified > binary->modified);
}

std::string why_other_code(const Replayer& replayer, const Kernel& kernel) {
  if (replayer.nvcc().toolkit != kernel.toolkit) {
    return sprint(", or CUDA {} compiles it differently", replayer.nvcc().toolkit);
  }
  if (const Argv& dropped = replayer.replay().dropped; !dropped.empty()) {
    return sprint(", or it needs {}, which is not replayed", command_text(dropped));
  }
  return kernel.linked ? ", or the device link changed its code" : "";
}

} // namespace

const CodeFinder::SideCompile& CodeFinder::compile_aside(const SourceCommand& command, const Kernel& kernel) {
  const auto [entry, is_new] =
      m_compiles.try_emplace(sprint("{}\n{}\n{}", command.output.native(), command.source, kernel.arch));
  SideCompile& side = entry->second;
  if (!is_new) {
    return side;
  }
  try {
    const Replayer replayer(command, m_roots.locate(kernel.source), kernel);
    if (m_options.on_compile) {
      m_options.on_compile(replayer.replay().source, kernel.arch);
    }
    side.cubin = replayer.compile_with_lines(kernel.arch);
    side.difference = why_other_code(replayer, kernel);
  } catch (const Error& error) {
    side.problem = error.what();
  }
  return side;
}

/// Replaces `found` with the same code from today's source. Returns why it could not, or nothing.
std::string CodeFinder::take_fresh_lines(const CodeFile& file, const Kernel& kernel, KernelCode& found) {
  if (!file.command || file.command->command.argv.empty()) {
    return "this input holds no compile command to repeat";
  }
  if (!m_options.may_compile) {
    return "compiling it again is turned off";
  }
  const SideCompile& side = compile_aside(*file.command, kernel);
  if (!side.problem.empty()) {
    return side.problem;
  }
  std::optional<KernelCode> twin = twin_in(
      side.cubin, kernel, [&](const KernelCode& fresh) { return sass::same_code(found.code, fresh.code); });
  if (!twin) {
    return "the source has changed since the build" + side.difference;
  }
  found = std::move(*twin);
  return "";
}

/// A line table names files where they were compiled, which may have been in another checkout.
void CodeFinder::localise(const CodeFile& file, KernelCode& found) const {
  const auto change = [&](std::string& path) {
    if (path.empty()) {
      return;
    }
    const fs::path there =
        absolute_path(file.command ? file.command->command.directory / path : fs::path(path));
    path = is_file(there) ? there : m_roots.locate(file.roots.portable(there, working_tree()));
  };
  for (sass::Function& function : found.code.functions) {
    for (sass::Lines::File& each : function.lines.files) {
      change(each.path);
    }
  }
  for (SpillSite& site : found.kernel.spill_sites) {
    change(site.file);
  }
}

KernelStudy CodeFinder::study_in(const CodeFile& file, const KernelBuild& build, KernelCode found) {
  localise(file, found);
  const auto is_doubtful = [&](const std::string& source) { return may_be_edited(source, file); };
  const bool had_lines = !found.code.functions.front().lines.empty();
  const bool wants_lines = !had_lines || std::ranges::any_of(source_files(found.code), is_doubtful);
  const std::string problem = wants_lines ? take_fresh_lines(file, *build.kernel, found) : "";
  localise(file, found);

  std::vector<std::string> paths = source_files(found.code);
  if (!problem.empty()) {
    std::erase_if(paths, is_doubtful);
  }
  KernelStudy study =
      study_found(build, std::move(found), MappedFile(file.path).bytes(), read_sources(paths));
  if (!problem.empty()) {
    study.remarks.push_back(had_lines
                                ? "The source may have changed since the build, so its text is not shown."
                                : sprint("No lines: it was built without -lineinfo, and {}.", problem));
  }
  return study;
}

std::optional<KernelStudy> CodeFinder::study_without_object(const KernelBuild& build) {
  const Kernel& kernel = *build.kernel;
  if (!m_options.may_compile || !m_options.may_replace_object || build.command == nullptr ||
      build.command->command.argv.empty()) {
    return std::nullopt;
  }
  const SideCompile& side = compile_aside(*build.command, kernel);
  const auto is_same = [&](const KernelCode& fresh) { return has_same_figures(kernel, fresh.kernel); };
  std::optional<KernelCode> found =
      side.problem.empty() ? twin_in(side.cubin, kernel, is_same) : std::nullopt;
  if (!found) {
    const std::string problem =
        side.problem.empty() ? "the source has changed since the build" + side.difference : side.problem;
    return KernelStudy{.kernel = kernel, .remarks = {sprint("Its object is gone, and {}.", problem)}};
  }
  SourceTexts sources = read_sources(source_files(found->code));
  return study_found(build, std::move(*found), side.cubin, std::move(sources));
}

KernelStudy CodeFinder::study(const KernelBuild& build) {
  const Kernel& kernel = *build.kernel;
  std::string remark =
      m_files.empty() ? "This input holds no machine code. Give the build directory, an object or a library."
                      : "The file with its machine code is gone, or has changed since it was measured.";
  try {
    for (const CodeFile& file : m_files.candidates(build)) {
      if (std::optional<KernelCode> found = read_kernel_code(file, kernel)) {
        return study_in(file, build, std::move(*found));
      }
    }
    if (std::optional<KernelStudy> study = study_without_object(build)) {
      return std::move(*study);
    }
  } catch (const Error& error) {
    remark = sprint("Its machine code cannot be read: {}.", error.what());
  }
  return {.kernel = kernel, .remarks = {remark}};
}

} // namespace kb
