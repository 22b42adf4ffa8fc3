#include "history/exported_tree.hpp"

namespace kb {

ExportedTree::ExportedTree(const Repository& repository)
    : m_repository(repository), m_root(fs::weakly_canonical(beside("tree"))) {
  fs::create_directory(m_root);
}

void ExportedTree::switch_to(const Commit& commit) const {
  m_repository.run({"read-tree", "--reset", "-u", commit.id},
                   {{"GIT_INDEX_FILE", absolute_path(beside("index"))}, {"GIT_WORK_TREE", m_root}},
                   &guardian());
}

std::string ExportedTree::path_of(const fs::path& path) const {
  const fs::path real = fs::weakly_canonical(m_root / path);
  return is_inside(real, m_root) ? real.lexically_relative(m_root).native() : "";
}

} // namespace kb
