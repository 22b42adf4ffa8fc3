#include "baseline/lock_comments.hpp"
#include "baseline/lock_file.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "history/lock_merge.hpp"
#include "history/repository.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

constexpr std::size_t k_most_named_disputes = 10;

/// Where branches have several common ancestors, git merges those first, and hands over any conflict in that.
Baseline rows_of_ancestor(std::string_view text) {
  return contains(text, "<<<<<<<") ? undisputed_rows(text, "the common ancestor")
                                   : parse_baseline(text, "the common ancestor");
}

/// A driver that only failed would leave our side in place with no markers, to be committed as if merged.
int merge_as_text(const Argv& files, std::string_view why) {
  print_error(sprint("kernel-budget: merging line by line, because of {}\n", why));
  const Captured result =
      run_captured({git_program(), "merge-file", "-L", "ours", "-L", "base", "-L", "theirs",
                    absolute_path(files[1]), absolute_path(files[0]), absolute_path(files[2])});
  print_error(result.both());
  return result.exit.ok() ? k_within_budget : k_violation;
}

int run_merge(const Options& options) {
  const Argv& files = options.operands;
  const std::string base = read_file(files[0], k_max_baseline_bytes);
  const std::string ours = read_file(files[1], k_max_baseline_bytes);
  const std::string theirs = read_file(files[2], k_max_baseline_bytes);
  MergedLock merged;
  try {
    merged = merge_locks(rows_of_ancestor(base), parse_baseline(ours, "our side"),
                         parse_baseline(theirs, "their side"));
  } catch (const Error& error) {
    return merge_as_text(files, error.what());
  }
  write_file(files[1], with_comments_of(with_comments_of(merged.text, ours), theirs, base));
  if (merged.disputed.empty()) {
    return k_within_budget;
  }
  const auto named =
      std::span(merged.disputed).first(std::min(merged.disputed.size(), k_most_named_disputes));
  print_error(sprint("kernel-budget: both sides changed {}: {}{}\n`kernel-budget baseline accept BUILD_DIR` "
                     "resolves the conflict\n",
                     count_of(std::ssize(merged.disputed), "row"), printable(join(named, ", ")),
                     named.size() < merged.disputed.size() ? ", ..." : ""));
  return k_violation;
}

} // namespace

extern const Command k_merge_command{
    .name = "merge",
    .operands = "BASE OURS THEIRS",
    .least_operands = 3,
    .most_operands = 3,
    .summary = "merge lock files row by row into OURS, as a merge driver for git",
    .examples = "  git config merge.kernel-budget.driver 'kernel-budget merge %O %A %B'\n"
                "  echo 'kernel-budget.lock merge=kernel-budget' >> .gitattributes\n",
    .run = run_merge,
};

} // namespace kb
