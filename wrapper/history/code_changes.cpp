#include "history/code_changes.hpp"

#include "sys/error.hpp"

namespace kb {

CommitRange commit_range(const Repository& repository, const std::string& revisions) {
  const std::size_t dots = revisions.find("..");
  if (dots == std::string::npos || contains(revisions, "...")) {
    throw Error("'{}' is not a range of commits; give one such as v1.2..HEAD or HEAD~50..",
                printable(revisions));
  }
  const auto end_named = [&](const std::string& name) {
    return repository.commit_named(name.empty() ? "HEAD" : name);
  };
  const Commit from = end_named(revisions.substr(0, dots));
  const Commit to = end_named(revisions.substr(dots + 2));
  std::vector<CommitFiles> commits = repository.commits_between(from.id, to.id);
  if (!commits.empty() && commits[0].commit.parents.empty()) {
    repository.require_whole_history();
    commits.erase(commits.begin()); // A first commit has nothing to be compared with.
  }
  if (commits.empty()) {
    throw Error("{} holds no commits; put the older revision first", printable(revisions));
  }
  return {repository.commit_named(commits[0].commit.parents[0]), commits};
}

std::string left_out_text(const std::string& source, std::string_view reason) {
  return sprint("Left out{}{}: {}.", source.empty() ? "" : " ", source, reason);
}

} // namespace kb
