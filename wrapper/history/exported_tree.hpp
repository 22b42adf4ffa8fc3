#pragma once

#include "history/repository.hpp"
#include "sys/scratch.hpp"

#include <span>

namespace kb {

/// The files of one commit at a time, in a temporary directory. It has an index of its own and is no work
/// tree of git's, so nothing in the repository is written.
class ExportedTree {
public:
  /// `repository` must outlive it.
  explicit ExportedTree(const Repository& repository);

  /// Rewrites only the files that differ, and leaves what a build has made. Each path of `borrowed` at which
  /// the commit has nothing becomes a link to the checkout's, so nothing may be built in the tree then.
  void switch_to(const Commit& commit, std::span<const std::string> borrowed = {}) const;

  const Repository& repository() const { return m_repository; }
  const fs::path& root() const { return m_root; }
  const Guardian& guardian() const { return m_scratch.guardian(); }
  /// A place for a file that is no part of the tree.
  fs::path beside(std::string_view name) const { return m_scratch.path() / name; }
  /// From the root; empty for what is outside the tree.
  std::string path_of(const fs::path& path) const;

private:
  const Repository& m_repository;
  Scratch m_scratch;
  fs::path m_root;
};

} // namespace kb
