#pragma once

#include "sys/process.hpp"

namespace kb {

struct Commit {
  std::string id;
  std::vector<std::string> parents;
  std::string date; ///< "2025-03-14"
  std::string author;
  std::string subject;

  std::string short_id() const { return id.substr(0, 10); }
  /// "3f2a9c01de Unroll the inner loop", safe to print.
  std::string label() const;
};

/// Makes `git log` start each commit with k_commit_mark and a line that parse_commit() reads.
constexpr const char* k_commit_format = "--format=%x01%H%x02%P%x02%as%x02%an%x02%s";
constexpr std::string_view k_commit_mark = "\x01";
Commit parse_commit(std::string_view line);

/// A commit, and the files in which it differs from its first parent.
struct CommitFiles {
  Commit commit;
  std::vector<std::string> files;
};

/// A git repository, read through the `git` program. Paths that are strings count from its root. Only
/// find_commit() and commit_named() take a user's words; the other members take the ids that those return.
class Repository {
public:
  /// The repository that holds `folder`. An Error if there is none.
  explicit Repository(const fs::path& folder);

  const fs::path& root() const { return m_root; }
  /// Empty for what is outside the work tree, and "." for its root.
  std::string path_of(const fs::path& path) const;
  /// Refuses a shallow clone.
  void require_whole_history() const;

  std::optional<Commit> find_commit(const std::string& revision) const;
  /// An Error if there is none.
  Commit commit_named(const std::string& revision) const;
  /// Empty if they have no common ancestor.
  std::string merge_base(const std::string& one, const std::string& other) const;
  /// The commits after `from` up to `to`, along first parents, oldest first.
  std::vector<CommitFiles> commits_between(const std::string& from, const std::string& to) const;

  /// Whether the commit has that file or folder. What is in a submodule is not in the commit.
  bool has_path(const std::string& commit, const std::string& path) const;
  /// The names that the file which is at `path` today has had, the latest first.
  std::vector<std::string> earlier_names(const std::string& path) const;
  /// What the file that is at `path` today was called in `commit`; empty if it was not there.
  std::string name_in(const std::string& commit, const std::string& path) const;
  std::string contents(const std::string& commit, const std::string& path) const;
  /// What is in the work tree and in no commit: submodules, and files and whole folders that git ignores or
  /// has not been given.
  std::vector<std::string> untracked_paths() const;

  /// The output of a git command. An Error if it fails.
  std::string run(const Argv& arguments, const Variables& variables = {},
                  const Guardian* guardian = nullptr) const;

private:
  Captured attempt(const Argv& arguments, Variables variables = {}, const Guardian* guardian = nullptr) const;
  bool is_shallow() const;

  fs::path m_root;
  fs::path m_git_directory;
};

/// An Error if there is none on PATH.
fs::path git_program();

} // namespace kb
