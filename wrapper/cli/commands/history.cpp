#include "report/screens/history.hpp"

#include "cli/architectures.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

struct HistoryFormat {
  std::string_view name;
  std::string (*render)(const HistoryView&);
};

constexpr HistoryFormat k_history_formats[] = {{"table", render_history_table},
                                               {"json", render_history_json},
                                               {"csv", render_history_csv},
                                               {"html", render_history_html}};

std::vector<std::string> history_format_names() {
  std::vector<std::string> names;
  for (const HistoryFormat& format : k_history_formats) {
    names.emplace_back(format.name);
  }
  return names;
}

const HistoryFormat& find_history_format(const std::string& name) {
  const auto* found = std::ranges::find(k_history_formats, name, &HistoryFormat::name);
  if (found == std::end(k_history_formats)) {
    throw Error("a history has no {} form; try {}", printable(name), join(history_format_names(), ", "));
  }
  return *found;
}

std::set<std::string> names_in(const LockHistory& history) {
  std::set<std::string> names;
  for (const RowTrack& track : history.tracks) {
    for (const RowEvent& event : track.events) {
      names.insert(event.row.name);
    }
  }
  return names;
}

/// A kernel is found by any name that it has had.
void keep_named_tracks(LockHistory& history, const std::string& text, const Labels& labels) {
  const Pattern pattern(labels.pattern(text));
  const auto is_named = [&](const RowEvent& event) { return pattern.matches(MatchableName(event.row.name)); };
  std::erase_if(history.tracks,
                [&](const RowTrack& track) { return std::ranges::none_of(track.events, is_named); });
  if (history.tracks.empty()) {
    throw Error("no committed row of {} matches '{}'; `kernel-budget history --verbose` lists them all",
                history.path, printable(text));
  }
}

void keep_arch_tracks(LockHistory& history, const std::string& text) {
  const ArchitectureChoice wanted(text);
  std::erase_if(history.tracks, [&](const RowTrack& track) { return !wanted.holds(track.row().arch); });
}

int run_history(const Options& options) {
  const HistoryFormat& format = find_history_format(options.format.value_or("table"));
  const fs::path lock = nearest_lock(options);
  const Repository repository(lock.parent_path());
  LockHistory history = read_lock_history(repository, repository.commit_named("HEAD"), lock);
  const std::set<std::string> names = names_in(history);
  Labels labels;
  for (const std::string& name : names) {
    labels.add(name);
  }
  if (options.arch) {
    keep_arch_tracks(history, *options.arch);
  }
  if (!options.operands.empty()) {
    keep_named_tracks(history, options.operands[0], labels);
  }
  emit(options, format.render({.history = history,
                               .labels = labels,
                               .is_narrowed = !options.operands.empty(),
                               .verbose = options.verbose,
                               .terminal = output_terminal(options)}));
  return k_within_budget;
}

} // namespace

extern const Command k_history_command{
    .name = "history",
    .operands = "[PATTERN]",
    .most_operands = 1,
    .options = "budget format output arch verbose",
    .summary = "show when each figure changed, and which kernels drifted most",
    .examples = "  kernel-budget history\n"
                "  kernel-budget history 'attention::fwd' --format html -o history.html\n",
    .run = run_history,
    .formats = history_format_names,
};

} // namespace kb
