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

std::string short_operand(const fs::path& path, const fs::path& folder) {
  if (!path.is_absolute()) {
    return path;
  }
  // The working directory has its links resolved and CMake's paths do not.
  const fs::path real_path = working_tree().without_links(path);
  const fs::path real_folder = working_tree().without_links(folder);
  // "../build" also holds in that build, where its user may well be. A longer way round would not.
  const bool is_near =
      is_inside(real_path, real_folder) || real_path.parent_path() == real_folder.parent_path();
  const std::string operand = is_inside(path, folder) ? path.lexically_relative(folder)
                              : is_near               ? real_path.lexically_relative(real_folder)
                                                      : path;
  return operand.starts_with('-') ? "./" + operand : operand;
}

Options with_pasted_inputs(Options options) {
  const fs::path budget = nearest_budget({}).value;
  const fs::path project = budget.empty() ? fs::current_path() : budget.parent_path();
  for (std::string& name : std::span(options.operands).subspan(1)) {
    for (const fs::path& folder : {checkout_top(project), project}) {
      if (name != "-" && !name.empty() && !file_state(name.c_str()) && file_state((folder / name).c_str())) {
        name = (folder / name).lexically_normal().lexically_relative(fs::current_path());
      }
    }
  }
  return options;
}

} // namespace kb
