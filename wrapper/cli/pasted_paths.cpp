#include "cli/pasted_paths.hpp"

#include "cli/settings.hpp"
#include "store/source_tree.hpp"

#include <span>

namespace kb {

fs::path checkout_top(const fs::path& project) {
  for (fs::path folder = project; folder.has_relative_path(); folder = folder.parent_path()) {
    if (file_state((folder / ".git").c_str())) {
      return folder;
    }
  }
  return project;
}

std::string path_from_top(const fs::path& path, const fs::path& top) {
  if (!path.is_absolute()) {
    return path;
  }
  // The working directory has its links resolved and CMake's paths do not.
  const fs::path real_path = working_tree().without_links(path);
  const fs::path real_top = working_tree().without_links(top);
  if (!is_inside(path, top) && !is_inside(real_path, real_top)) {
    return path;
  }
  const std::string relative =
      is_inside(path, top) ? path.lexically_relative(top) : real_path.lexically_relative(real_top);
  return relative.starts_with('-') ? "./" + relative : relative;
}

Options with_pasted_inputs(Options options) {
  const fs::path budget = nearest_budget({}).value;
  const fs::path top = checkout_top(budget.empty() ? fs::current_path() : budget.parent_path());
  for (std::string& name : std::span(options.operands).subspan(1)) {
    if (name != "-" && !name.empty() && !file_state(name.c_str()) && file_state((top / name).c_str())) {
      name = (top / name).lexically_relative(fs::current_path());
    }
  }
  return options;
}

} // namespace kb
