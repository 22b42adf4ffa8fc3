#pragma once

#include "model/kernel.hpp"
#include "store/source_tree.hpp"

namespace kb {

/// The folders that stored paths are relative to, so that they read the same in every checkout.
struct Roots {
  fs::path project;      ///< The budget file's folder. Without one, paths stay absolute.
  fs::path build;        ///< If known, a generated source under it is written "<build>/...".
  bool reach_out = true; ///< Whether a source beside the project becomes "../...", or stays absolute.

  bool operator==(const Roots&) const = default;

  std::string portable(const fs::path& path, const SourceTree& tree) const;
  /// Where a portable path is on this machine.
  fs::path locate(std::string_view portable) const;
  /// A portable path as a message should show it, so that an editor finds it from the working directory.
  std::string display(std::string_view portable) const;
};

/// Rewrites the paths in `measurements`, which are absolute or relative to `from`, to be relative to `to`.
void rebase(Measurements& measurements, const Roots& from, const Roots& to, const SourceTree& tree);
std::string rebase(const std::string& path, const Roots& from, const Roots& to, const SourceTree& tree);

} // namespace kb
