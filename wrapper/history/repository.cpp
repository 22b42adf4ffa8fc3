#include "history/repository.hpp"

#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_unshallow =
    "run `git fetch --unshallow`, or on GitHub Actions check out with fetch-depth: 0";

/// The user's settings that would change what git prints, or make it run or write more than we ask for.
constexpr const char* k_git_settings[] = {
    "core.warnAmbiguousRefs=false", "core.fsmonitor=false",  "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",    "core.splitIndex=false", "submodule.recurse=false",
    "log.showSignature=false",      "log.showRoot=true",     "log.follow=false",
    "log.diffMerges=separate",      "color.ui=false",        "diff.renameLimit=0",
    "i18n.logOutputEncoding=UTF-8",
};

/// Warnings may come before it.
std::string git_complaint(std::string_view errors) {
  const std::size_t fatal = errors.find("fatal: ");
  std::string_view line = errors.substr(fatal == std::string_view::npos ? 0 : fatal);
  consume(line, "fatal: ");
  return printable(trim(line.substr(0, line.find('\n'))));
}

Error no_repository(const fs::path& folder, std::string_view errors) {
  for (const std::string_view line : split(errors, '\n')) {
    if (contains(line, "git config") && contains(line, "safe.directory")) {
      return Error("git refuses the repository of {}, which another user owns; if you trust it, run `{}`",
                   printable(folder.native()), printable(trim(line)));
    }
  }
  return Error("{} is not in a git work tree (git says: {}); run this in a clone of the project",
               printable(folder.native()), git_complaint(errors));
}

std::string absolute_variable(const char* name) {
  const std::string value = environment(name);
  return value.empty() ? "" : absolute_path(value).native();
}

std::string_view take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find('\x02'));
  line.remove_prefix(std::min(line.size(), field.size() + 1));
  return field;
}

/// The words of a log that was written with -z.
std::vector<std::string_view> log_words(std::string_view log) {
  std::vector<std::string_view> words = split(log, '\0');
  for (std::string_view& word : words) {
    consume(word, "\n");
  }
  return words;
}

} // namespace

std::string Commit::label() const {
  return printable(sprint("{} {}", short_id(), subject));
}

Commit parse_commit(std::string_view line) {
  consume(line, k_commit_mark);
  Commit commit{.id = std::string(take_field(line))};
  for (const std::string_view parent : split(take_field(line), ' ')) {
    commit.parents.emplace_back(parent);
  }
  commit.date = take_field(line);
  commit.author = take_field(line);
  commit.subject = trim(line);
  return commit;
}

fs::path git_program() {
  const std::vector<fs::path> found = find_programs("git");
  if (found.empty()) {
    throw Error("there is no git on PATH; install it, or add its folder to PATH");
  }
  return absolute_path(found.front());
}

// A hook inherits GIT_DIR and its like, which hold only in the folder where the hook started. So they count
// only where git finds no repository by itself.
Repository::Repository(const fs::path& folder) : m_root(folder) {
  const Argv question{"rev-parse", "--show-toplevel", "--absolute-git-dir"};
  Captured answer = attempt(question, {{"GIT_DIR", ""}, {"GIT_WORK_TREE", ""}});
  if (!answer.exit.ok() && !environment("GIT_DIR").empty()) {
    answer = attempt(question, {{"GIT_DIR", absolute_variable("GIT_DIR")},
                                {"GIT_WORK_TREE", absolute_variable("GIT_WORK_TREE")}});
  }
  const std::vector<std::string_view> lines = split(answer.output, '\n');
  if (!answer.exit.ok() || lines.size() != 2) {
    throw no_repository(folder, answer.errors);
  }
  m_root = lines[0];
  m_git_directory = lines[1];
}

std::string Repository::path_of(const fs::path& path) const {
  const fs::path relative = fs::weakly_canonical(path).lexically_relative(m_root);
  return relative.empty() || *relative.begin() == ".." ? "" : relative.native();
}

bool Repository::is_shallow() const {
  return trim(run({"rev-parse", "--is-shallow-repository"})) == "true";
}

void Repository::require_whole_history() const {
  if (is_shallow()) {
    throw Error("{} is a shallow clone, so its history is cut off; {}", m_root.native(), k_unshallow);
  }
}

std::optional<Commit> Repository::find_commit(const std::string& revision) const {
  // No revision starts with a dash, and git would take it for an option. A caret would exclude the commit.
  if (revision.empty() || revision.starts_with('-') || revision.starts_with('^')) {
    return std::nullopt;
  }
  // In two steps, because a revision such as ":/text" would take the suffix for a part of itself.
  std::string id = revision;
  for (const char* suffix : {"", "^{commit}"}) {
    const Captured found = attempt({"rev-parse", "--verify", "--quiet", id + suffix});
    if (!found.exit.ok()) {
      return std::nullopt;
    }
    id = trim(found.output);
  }
  return parse_commit(run({"log", "-1", k_commit_format, id, "--"}));
}

Commit Repository::commit_named(const std::string& revision) const {
  if (std::optional<Commit> commit = find_commit(revision)) {
    return std::move(*commit);
  }
  if (is_shallow()) {
    throw Error("this shallow clone has no revision '{}'; {}", printable(revision), k_unshallow);
  }
  throw Error("git knows no revision '{}'; give a commit, a branch or a tag, and `git fetch` it if it is new",
              printable(revision));
}

std::string Repository::merge_base(const std::string& one, const std::string& other) const {
  const Captured base = attempt({"merge-base", one, other});
  return base.exit.ok() ? std::string(trim(base.output)) : "";
}

std::vector<CommitFiles> Repository::commits_between(const std::string& from, const std::string& to) const {
  const std::string log = run({"log", "--first-parent", "-m", "--reverse", "--no-renames", "--name-only",
                               "-z", k_commit_format, to, "^" + from, "--"});
  std::vector<CommitFiles> commits;
  for (const std::string_view word : log_words(log)) {
    if (word.starts_with(k_commit_mark)) {
      commits.push_back({parse_commit(word)});
    } else if (!commits.empty()) {
      commits.back().files.emplace_back(word);
    }
  }
  return commits;
}

bool Repository::has_path(const std::string& commit, const std::string& path) const {
  return attempt({"cat-file", "-e", sprint("{}:{}", commit, path == "." ? "" : path)}).exit.ok();
}

std::vector<std::string> Repository::earlier_names(const std::string& path) const {
  const std::string log = run(
      {"log", "--follow", "--first-parent", "-m", "--name-status", "-z", "--format=", "HEAD", "--", path});
  const std::vector<std::string_view> words = log_words(log);
  std::vector<std::string> names;
  // A rename is a status and two names, and other changes have one name. A copy is another file.
  for (std::size_t at = 0; at + 1 < words.size() && !words[at].starts_with('C');) {
    const bool is_rename = words[at].starts_with('R');
    if (is_rename) {
      names.emplace_back(words[at + 1]);
    }
    at += is_rename ? 3 : 2;
  }
  return names;
}

std::string Repository::name_in(const std::string& commit, const std::string& path) const {
  if (has_path(commit, path)) {
    return path;
  }
  for (const std::string& earlier : earlier_names(path)) {
    if (has_path(commit, earlier)) {
      return earlier;
    }
  }
  return "";
}

std::string Repository::contents(const std::string& commit, const std::string& path) const {
  return run({"cat-file", "blob", sprint("{}:{}", commit, path)});
}

std::vector<std::string> Repository::untracked_paths() const {
  std::vector<std::string> paths;
  const std::string others = run({"ls-files", "-z", "--others", "--directory"});
  for (const std::string_view path : split(others, '\0')) {
    paths.emplace_back(path.substr(0, path.size() - (path.ends_with('/') ? 1 : 0)));
  }
  const std::string entries = run({"ls-files", "-z", "--stage"});
  for (const std::string_view entry : split(entries, '\0')) {
    if (entry.starts_with("160000 ")) { // The mode of a submodule.
      paths.emplace_back(entry.substr(entry.find('\t') + 1));
    }
  }
  return paths;
}

std::string Repository::run(const Argv& arguments, const Variables& variables,
                            const Guardian* guardian) const {
  Captured result = attempt(arguments, variables, guardian);
  if (!result.exit.ok()) {
    throw Error("`git {}` failed in {}: {}", arguments.front(), m_root.native(),
                git_complaint(result.errors));
  }
  return std::move(result.output);
}

Captured Repository::attempt(const Argv& arguments, Variables variables, const Guardian* guardian) const {
  Argv command{git_program(), "--no-pager", "--literal-pathspecs"};
  for (const char* setting : k_git_settings) {
    command.insert(command.end(), {"-c", setting});
  }
  command.insert(command.end(), arguments.begin(), arguments.end());
  // The caller's own variables win.
  variables.insert({{"GIT_DIR", m_git_directory},
                    {"GIT_WORK_TREE", m_root},
                    {"GIT_INDEX_FILE", ""},
                    {"GIT_COMMON_DIR", ""},
                    {"GIT_DIFF_OPTS", ""}});
  log_info("git " + command_text(arguments));
  return run_captured(command, m_root, variables, guardian);
}

} // namespace kb
