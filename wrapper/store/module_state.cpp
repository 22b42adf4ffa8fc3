#include "store/module_state.hpp"

#include "store/record.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_max_list_bytes = 256 * k_mib;

fs::path state_file(const fs::path& build, std::string_view name) {
  return build / "CMakeFiles" / "kernel-budget" / name;
}

/// Under CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT a target's folder is named by a hash, which only its objects
/// show.
bool has_short_folder(const fs::path& object) {
  return contains(object.native(), "/.o/");
}

fs::path link_beside(const fs::path& object) {
  return object.parent_path() / "cmake_device_link.o";
}

} // namespace

fs::path ModuleSettings::trigger(std::string_view target, std::string_view variant) const {
  return state_file(build, sprint("trigger-{}-{}", variant, target));
}

fs::path ModuleSettings::stamp(std::string_view variant) const {
  return state_file(build, sprint("checked-{}", variant));
}

fs::path ModuleSettings::target_list(std::string_view variant) const {
  return state_file(build, sprint("objects-{}", variant));
}

std::optional<ModuleSettings> read_module_settings(const fs::path& build) {
  const fs::path path = state_file(build, "settings");
  if (!is_file(path)) {
    return std::nullopt;
  }
  ModuleSettings settings{absolute_path(build)};
  const std::string text = read_file(path, k_mib);
  for (std::string_view line : split(text, '\n')) {
    if (consume(line, "build ")) {
      settings.original_build = line;
    } else if (consume(line, "budget ")) {
      settings.budget = line;
    } else if (consume(line, "mode ")) {
      settings.mode = line;
    } else if (consume(line, "generator ")) {
      settings.makefiles = contains(line, "Makefiles");
    } else if (consume(line, "variant ")) {
      settings.variants.emplace_back(line);
    }
  }
  const Relocation relocation = Relocation::between(settings.original_build, settings.build);
  if (relocation.has_taken(settings.budget) ||
      relocation.has_taken(settings.budget.parent_path() / "CMakeLists.txt")) {
    settings.budget = relocation.of(settings.budget);
  }
  return settings;
}

std::vector<ModuleTarget> read_module_targets(const ModuleSettings& settings, std::string_view variant) {
  const std::string text = read_file(settings.target_list(variant), k_max_list_bytes);
  const auto here = [&](std::string_view written) {
    const fs::path path = fs::path(written).lexically_normal();
    const bool moved = settings.build != settings.original_build && is_inside(path, settings.original_build);
    return moved ? settings.build / path.lexically_relative(settings.original_build) : path;
  };
  std::vector<ModuleTarget> targets;
  std::set<fs::path> cuda_names; // Sources that are CUDA by their LANGUAGE property.
  for (std::string_view line : split(text, '\n')) {
    if (consume(line, "target ")) {
      targets.push_back({std::string(line)});
      cuda_names.clear();
    } else if (consume(line, "cuda ")) {
      cuda_names.emplace(line);
    } else if (!targets.empty() && consume(line, "link ")) {
      targets.back().links.push_back(here(line));
    } else if (!targets.empty() && consume(line, "object ")) {
      const fs::path object = here(line);
      // CMake may give an object a name that says nothing, such as a hash; its record then tells.
      const fs::path type = object.extension();
      if (object.stem().extension() == ".cu" || cuda_names.contains(object.stem()) || type == ".ptx" ||
          type == ".optixir" || type == ".cubin" || type == ".fatbin" || is_file(record_path(object))) {
        targets.back().objects.push_back(object);
      } else {
        targets.back().other_objects.push_back(object);
      }
      if (has_short_folder(object) && std::ranges::count(targets.back().links, link_beside(object)) == 0) {
        targets.back().links.push_back(link_beside(object));
      }
    }
  }
  return targets;
}

} // namespace kb
