#include "budget/finding_text.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "report/formats.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

struct Side {
  Baseline rows;
  std::vector<Location> places; ///< One for each row; none for a lock file.
  std::vector<std::string> notes;
};

Side read_side(const Options& options, const std::string& name, Context& context) {
  std::string head;
  if (is_file(name) && read_some(open_for_reading(name).get(), head, 256, name) &&
      (looks_like_baseline(head) || name.ends_with(".lock"))) {
    Side side{read_baseline(name)};
    normalise(side.rows);
    return side;
  }
  // Each side has its own budget, so that two checkouts have the same relative paths.
  const Session session = open_session(options, {name});
  const Measurements& measurements = session.inputs.measurements;
  if (measurements.kernels.empty()) {
    throw Error("{}: no kernels to compare; give a build that ran through kernel-budget, a binary, or a log "
                "of a build with -Xptxas -v",
                name);
  }
  context = session.context;
  PresentRows present = present_rows(measurements.kernels, true);
  Side side{std::move(present.rows)};
  side.places.resize(side.rows.size());
  for (std::size_t i = 0; i < measurements.kernels.size(); ++i) {
    side.places[present.row_of_kernel[i]] = place_of(measurements.kernels[i]);
  }
  if (!measurements.unmeasured.empty()) {
    side.notes.push_back(printable(sprint("{} has {} with no figures; `kernel-budget report` lists them",
                                          name, count_of(std::ssize(measurements.unmeasured), "part"))));
  }
  return side;
}

} // namespace

int run_diff(const Options& options) {
  const Format& format = find_format(options.format.value_or("table"));
  if (format.render_diff == nullptr) {
    throw Error("a diff has no {} form; try markdown or json", format.name);
  }
  Context context{.roots = {fs::current_path()},
                  .terminal = output_terminal(options),
                  .repository = repository_root(fs::current_path())};
  const Side before = read_side(options, options.operands[0], context);
  const Side after = read_side(options, options.operands[1], context);
  Diff diff = diff_rows(before.rows, after.rows);
  for (DiffEntry& entry : diff.entries) {
    if (entry.after != nullptr && !after.places.empty()) {
      entry.place = after.places[static_cast<std::size_t>(entry.after - after.rows.data())];
    }
  }
  for (const Side* side : {&before, &after}) {
    diff.notes.insert(diff.notes.end(), side->notes.begin(), side->notes.end());
  }
  emit(options, format.render_diff(diff, context));
  return diff.count(DiffEntry::Kind::worse) > 0 ? k_violation : k_within_budget;
}

} // namespace kb
