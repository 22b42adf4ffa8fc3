#include "baseline/lock_file.hpp"
#include "budget/finding_text.hpp"
#include "cli/architectures.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "history/repository.hpp"
#include "report/formats.hpp"
#include "store/signatures.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

struct Side {
  Baseline rows;
  bool is_lock = false;
  std::map<std::pair<std::string, std::string>, Location> places; ///< By source and name.
  std::vector<std::string> notes;
  bool has_gaps = false;
};

bool names_input(const std::string& name) {
  std::error_code ignored;
  return name == "-" || fs::exists(fs::symlink_status(name, ignored));
}

Side read_revision(const Options& options, const std::string& revision) {
  const fs::path lock = nearest_lock(options);
  try {
    const Repository repository(lock.parent_path());
    const Commit commit = repository.commit_named(revision);
    const std::string path = repository.name_in(commit.id, repository.path_of(lock));
    if (!path.empty()) {
      return {parse_baseline(repository.contents(commit.id, path), sprint("{}:{}", revision, path)), true};
    }
  } catch (const Error& error) {
    throw Error("{}: no such file or directory, and as a revision: {}", printable(revision), error.what());
  }
  throw Error("revision '{}' has no {}; give one from after it was committed", printable(revision),
              display_path(lock));
}

std::string why_nothing_to_compare(const Measurements& measurements, const Options& options) {
  if (!measurements.unmeasured.empty()) {
    return printable(measurements.unmeasured[0].reason);
  }
  return options.arch ? sprint("it has none for {}", printable(*options.arch))
                      : "give a build that ran through kernel-budget, a binary, a wheel, a cache, or a log "
                        "of a build with -Xptxas -v";
}

Side read_side(const Options& options, const std::string& name, Context& context) {
  if (!names_input(name)) {
    return read_revision(options, name);
  }
  const std::string head = is_file(name) ? read_head(name, 256) : "";
  if (!head.empty() && (looks_like_baseline(head) || name.ends_with(".lock"))) {
    return {read_baseline(name), true};
  }
  // Each side has its own budget, so that two checkouts have the same relative paths.
  Options alike = options;
  alike.bytes_alone = true; // Two binaries are compared on equal terms, whichever of them has a record.
  Session session = open_session(alike, {name}, Decoding::always);
  session.narrow(std::nullopt, options);
  const Measurements& measurements = session.inputs.measurements;
  if (measurements.kernels.empty()) {
    throw Error("{}: no kernels to compare; {}", name, why_nothing_to_compare(measurements, options));
  }
  context = session.context;
  Side side;
  for (const Kernel& kernel : measurements.kernels) {
    const BaselineRow& row = side.rows.emplace_back(row_of(kernel));
    side.places.emplace(std::pair(row.source, row.name), place_of(kernel));
  }
  if (!measurements.unmeasured.empty()) {
    side.has_gaps = true;
    side.notes.push_back(
        printable(sprint("{} has {} with no figures; the first is {}", name,
                         count_of(std::ssize(measurements.unmeasured), "part"), session.why_no_kernels())));
  }
  if (std::ranges::any_of(measurements.kernels, &Kernel::estimated)) {
    side.notes.push_back(
        printable(sprint("{} has PTX, whose figures are an estimate of what the driver will make", name)));
  }
  return side;
}

/// Whether two static kernels of one name are two rows with nothing to tell them apart: a binary or a log.
bool keeps_namesakes(const Side& side) {
  return !side.is_lock &&
         std::ranges::all_of(side.rows, [](const BaselineRow& row) { return row.source.empty(); });
}

/// Sorts the rows. Namesakes stay `apart` to be paired as a group, or else the worst stands for all.
void arrange(Side& side, bool apart) {
  if (apart) {
    std::ranges::stable_sort(side.rows, row_less);
    const auto equal = [](const BaselineRow& a, const BaselineRow& b) {
      return same_key(a, b) && same_facts(a, b);
    };
    side.rows.erase(std::ranges::unique(side.rows, equal).begin(), side.rows.end());
    return;
  }
  const std::size_t count = side.rows.size();
  normalise(side.rows);
  if (keeps_namesakes(side) && side.rows.size() < count) {
    side.notes.emplace_back(
        "of kernels that share a name, only the worst figures are compared, as one side names no sources");
  }
}

int run_diff(const Options& options) {
  const Format& format = find_format(options.format.value_or("table"));
  if (format.render_diff == nullptr) {
    throw Error("a diff has no {} form; try markdown or json", format.name);
  }
  Context context{.roots = {fs::current_path()},
                  .terminal = output_terminal(options),
                  .repository = repository_root(fs::current_path())};
  const bool has_new = options.operands.size() == 2;
  if (!has_new && names_input(options.operands[0])) {
    throw Error("usage: kernel-budget diff [OPTION...] OLD NEW\n'{0}' is a path, so it needs another to be "
                "compared with; a branch of that name is heads/{0}",
                printable(options.operands[0]));
  }
  Side before = read_side(options, options.operands[0], context);
  Side after = has_new ? read_side(options, options.operands[1], context)
                       : Side{read_baseline(nearest_lock(options)), true};
  if (options.arch) {
    const ArchitectureChoice wanted(*options.arch);
    for (Side* side : {&before, &after}) {
      std::erase_if(side->rows, [&](const BaselineRow& row) { return !wanted.holds(row.arch); });
    }
    if (before.rows.empty() && after.rows.empty()) {
      throw Error("neither side has kernels for {}; leave out --arch to compare all",
                  printable(*options.arch));
    }
  }
  const bool apart = keeps_namesakes(before) && keeps_namesakes(after);
  arrange(before, apart);
  arrange(after, apart);
  Diff diff = diff_rows(before.rows, after.rows);
  diff.has_gaps = before.has_gaps || after.has_gaps;
  for (DiffEntry& entry : diff.entries) {
    if (const auto place = after.places.find({entry.row().source, entry.row().name});
        place != after.places.end()) {
      entry.place = place->second;
    }
  }
  for (const Side* side : {&before, &after}) {
    diff.notes.insert(diff.notes.end(), side->notes.begin(), side->notes.end());
  }
  emit(options, format.render_diff(diff, context));
  return diff.count(DiffEntry::Kind::worse) > 0 ? k_violation : k_within_budget;
}

} // namespace

extern const Command k_diff_command{
    .name = "diff",
    .operands = "OLD NEW | REV [REV]",
    .least_operands = 1,
    .most_operands = 2,
    .options = "budget variant format output arch",
    .summary = "compare two inputs, baselines or git revisions, worst change first",
    .examples = "  kernel-budget diff kernel-budget.lock build\n"
                "  kernel-budget diff old/libfoo.so new/libfoo.so\n"
                "  kernel-budget diff old.whl new.whl\n"
                "  kernel-budget diff origin/main\n",
    .run = run_diff,
    .formats = diff_format_names,
};

} // namespace kb
