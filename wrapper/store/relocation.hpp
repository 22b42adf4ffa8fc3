#pragma once

#include "sys/file.hpp"

namespace kb {

/// A folder has been copied or moved, and what was written in it still names the old place.
struct Relocation {
  fs::path from; ///< Empty if nothing has moved.
  fs::path to;

  /// The widest one that takes `was` to `is`: from "/a/build/k.o" to "/b/build/k.o" it is "/a" to "/b".
  static Relocation between(fs::path was, fs::path is);

  /// Where `path` is now.
  fs::path of(const fs::path& path) const;
  /// Whether a file that was at `path` has come along.
  bool has_taken(const fs::path& path) const { return is_inside(path, from) && is_file(of(path)); }
};

} // namespace kb
