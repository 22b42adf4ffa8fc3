#include "store/source_tree.hpp"

namespace kb {

namespace {

fs::path resolve_links(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
}

} // namespace

const SourceTree& working_tree() {
  static const SourceTree tree{.has_file = is_file, .without_links = resolve_links};
  return tree;
}

} // namespace kb
