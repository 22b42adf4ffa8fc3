#include "store/relocation.hpp"

namespace kb {

Relocation Relocation::between(fs::path was, fs::path is) {
  if (was == is) {
    return {};
  }
  while (was.has_filename() && was.filename() == is.filename()) {
    was = was.parent_path();
    is = is.parent_path();
  }
  return {was, is};
}

fs::path Relocation::of(const fs::path& path) const {
  return is_inside(path, from) ? absolute_path(to / path.lexically_relative(from)) : path;
}

} // namespace kb
