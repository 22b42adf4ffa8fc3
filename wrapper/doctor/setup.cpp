#include "doctor/setup.hpp"

#include "compiler/invocation.hpp"
#include "compiler/options_file.hpp"
#include "store/record.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// What the commands that a generator wrote say about the order of a cache and the wrapper.
struct LauncherOrder {
  std::string cache_before_wrapper;
  std::string cache_before_variable; ///< Ninja's rules name a cache and leave the launcher to a variable.
  std::string cache_as_variable;
  bool wrapper_as_variable = false;

  void read(std::string_view line) {
    if (!contains(line, "cache") && !contains(line, "LAUNCHER")) {
      return;
    }
    const Argv words = split_options(line.substr(0, 4096));
    const auto is_ours = [](const std::string& word) {
      const fs::path name = fs::path(word).filename();
      const auto programs = name == "nvcc" ? find_programs(word) : std::vector<fs::path>();
      return name == "kernel-budget" || (!programs.empty() && is_wrapper(programs.front()));
    };
    const auto cache = std::ranges::find_if(words, [](const std::string& word) { return is_cache(word); });
    const auto wrapper = std::ranges::find_if(words, is_ours);
    const bool is_variable = !words.empty() && words[0] == "LAUNCHER";
    wrapper_as_variable = wrapper_as_variable || (is_variable && wrapper != words.end());
    if (cache >= wrapper) {
      return;
    }
    if (wrapper != words.end()) {
      cache_before_wrapper = *cache;
    } else if (is_variable) {
      cache_as_variable = *cache;
    } else if (contains(line, "LAUNCHER") && contains(line, "nvcc")) {
      cache_before_variable = *cache;
    }
  }

  std::string outer_cache(bool compiler_is_wrapper) const {
    if (!cache_before_wrapper.empty()) {
      return cache_before_wrapper;
    }
    return compiler_is_wrapper && !cache_as_variable.empty() ? cache_as_variable
           : wrapper_as_variable                             ? cache_before_variable
                                                             : "";
  }
};

} // namespace

std::vector<std::string> setup_problems(const fs::path& build, const Measurements& measurements) {
  std::vector<std::string> problems;
  LauncherOrder order;
  std::vector<fs::path> bare_links;
  walk_files(
      build, [](const fs::path& folder) { return !is_probe_path(folder / ""); },
      [&](const fs::path& file) {
        if (file.extension() == ".ninja" || file.filename() == "build.make") {
          const MappedFile text(file);
          std::ranges::for_each(split(text.bytes(), '\n'), [&](std::string_view line) { order.read(line); });
        } else if (file.filename() == "cmake_device_link.o" && !is_file(record_path(file))) {
          bare_links.push_back(file);
        }
      });
  if (const std::string cache =
          order.outer_cache(is_wrapper(cmake_cache_value(build, "CMAKE_CUDA_COMPILER")));
      !cache.empty()) {
    problems.push_back(
        sprint("{0} runs outside kernel-budget, so its hits are never checked. Put it inside (kernel-budget "
               "{0} nvcc), or use the CMake module, which does",
               fs::path(cache).filename().native()));
  }
  const auto& gaps = measurements.unmeasured;
  const bool unsettled = std::ranges::count(gaps, Gap::awaiting_link, &Unmeasured::kind) > 0 ||
                         std::ranges::any_of(measurements.kernels,
                                             [](const Kernel& k) { return k.provisional && !k.is_function; });
  if (!bare_links.empty()) {
    problems.push_back(
        sprint("the device link of {} is not wrapped, so its kernels' true figures are unknown. "
               "CUDA_COMPILER_LAUNCHER cannot reach it; use the CMake module",
               display_path(bare_links[0])));
  } else if (unsettled) {
    problems.emplace_back(
        "there is relocatable code (-rdc) that no wrapped device link has taken in. Finish the build, "
        "and run `nvcc -dlink` through kernel-budget too; for a CMake static library that nothing links, set "
        "CUDA_RESOLVE_DEVICE_SYMBOLS");
  }
  if (const auto count = std::ranges::count(gaps, Gap::no_record, &Unmeasured::kind); count > 0) {
    problems.push_back(sprint("{} with no record, such as {}. Wire kernel-budget in, or leave the mode "
                              "`off`, and rebuild from clean",
                              count_of(count, "CUDA object"),
                              printable(std::ranges::find(gaps, Gap::no_record, &Unmeasured::kind)->source)));
  }
  return problems;
}

std::string cmake_cache_value(const fs::path& build, std::string_view name) {
  const std::string cache =
      is_file(build / "CMakeCache.txt") ? read_file(build / "CMakeCache.txt", 64 * k_mib) : "";
  for (std::string_view line : split(cache, '\n')) {
    if (consume(line, name) && line.starts_with(':')) {
      return std::string(trim(line.substr(line.find('=') + 1)));
    }
  }
  return "";
}

} // namespace kb
