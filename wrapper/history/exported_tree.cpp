#include "history/exported_tree.hpp"

#include <unistd.h>

namespace kb {

ExportedTree::ExportedTree(const Repository& repository)
    : m_repository(repository), m_root(fs::weakly_canonical(beside("tree"))) {
  fs::create_directory(m_root);
}

void ExportedTree::switch_to(const Commit& commit, std::span<const std::string> borrowed) const {
  for (const std::string& path : borrowed) {
    std::error_code is_no_link;
    if (!path_of(fs::path(path).parent_path()).empty() &&
        fs::read_symlink(m_root / path, is_no_link) == m_repository.root() / path) {
      fs::remove(m_root / path);
    }
  }
  m_repository.run({"read-tree", "--reset", "-u", commit.id},
                   {{"GIT_INDEX_FILE", absolute_path(beside("index"))}, {"GIT_WORK_TREE", m_root}},
                   &guardian());
  for (const std::string& path : borrowed) {
    if (const fs::path folder = fs::path(path).parent_path(); !path_of(folder).empty()) {
      std::error_code commit_has_its_own;
      fs::create_directories(m_root / folder, commit_has_its_own);
      rmdir((m_root / path).c_str()); // git leaves an empty folder for a submodule.
      fs::create_symlink(m_repository.root() / path, m_root / path, commit_has_its_own);
    }
  }
}

std::string ExportedTree::path_of(const fs::path& path) const {
  const fs::path real = fs::weakly_canonical(m_root / path);
  return is_inside(real, m_root) ? real.lexically_relative(m_root).native() : "";
}

} // namespace kb
