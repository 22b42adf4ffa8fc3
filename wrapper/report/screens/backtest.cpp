#include "report/screens/backtest.hpp"

#include "report/digest.hpp"
#include "report/formats/markdown_text.hpp"
#include "report/page.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

using CommitStatus = JudgedCommit::Status;

constexpr int k_backtest_version = 1;
constexpr std::size_t k_most_reasons = 5;
constexpr CommitStatus k_commit_statuses[] = {CommitStatus::red,          CommitStatus::warned,
                                              CommitStatus::green,        CommitStatus::not_buildable,
                                              CommitStatus::not_compared, CommitStatus::unchanged};

std::string status_words(CommitStatus status) {
  return replace_all(status_name(status), "_", " ");
}

/// Why the commit is not simply green; nothing if it is.
std::vector<std::string> reasons_of(const JudgedCommit& commit, const BacktestView& view) {
  std::vector<std::string> reasons;
  for (const Objection& objection : commit.objections) {
    const std::string place =
        place_text({view.context.roots.display(objection.place.file), objection.place.line});
    reasons.push_back(sprint("{}{}{}: {}", place, place.empty() ? "" : ": ",
                             objection.is_error ? "error" : "warning", objection.message));
  }
  reasons.insert(reasons.end(), commit.problems.begin(), commit.problems.end());
  reasons.insert(reasons.end(), commit.doubts.begin(), commit.doubts.end());
  if (const std::size_t all = reasons.size(); all > k_most_reasons + 1 && !view.verbose) {
    reasons.resize(k_most_reasons);
    reasons.push_back(sprint("and {} more, which --verbose lists", all - k_most_reasons));
  }
  return reasons;
}

std::string backtest_headline(const Backtest& backtest) {
  return sprint("{} tried, {} changed device code, {} would have failed",
                count_of(std::ssize(backtest.commits), "commit"), backtest.changed_code(),
                backtest.count(CommitStatus::red));
}

std::vector<std::string> backtest_summary(const BacktestView& view) {
  std::vector<std::string> counts;
  for (const CommitStatus status : k_commit_statuses) {
    if (const std::int64_t count = view.backtest.count(status); count > 0) {
      counts.push_back(sprint("{} {}", count, status_words(status)));
    }
  }
  std::vector<std::string> lines{sprint("Commits: {}.", join(counts, ", "))};
  std::vector<std::string> causes;
  for (const auto& [cause, count] : view.backtest.red_by_cause()) {
    causes.push_back(sprint("{} {}", cause, count));
  }
  if (!causes.empty()) {
    lines.push_back(sprint("Red by cause: {}.", join(causes, ", ")));
  }
  if (view.context.budget.empty()) {
    lines.emplace_back("There is no budget, so they were judged by the one that init writes.");
  }
  lines.insert(lines.end(), view.backtest.caveats.begin(), view.backtest.caveats.end());
  return lines;
}

void write_text_list(JsonWriter& json, const auto& texts) {
  json.begin_array();
  for (const std::string& text : texts) {
    json.text(text);
  }
  json.end_array();
}

void write_judged_commit(JsonWriter& json, const JudgedCommit& judged) {
  const Commit& commit = judged.commit;
  json.begin_object().key("id").text(commit.id).key("date").text(commit.date);
  json.key("author").text(commit.author).key("subject").text(commit.subject);
  json.key("status").text(status_name(judged.status())).key("changed_code").boolean(judged.changes_code);
  json.key("findings").begin_array();
  for (const Objection& objection : judged.objections) {
    const auto& [file, line] = objection.place;
    json.begin_object().key("severity").text(objection.is_error ? "error" : "warning");
    json.key("cause").text(objection.cause).key("kernel").text_or_null(objection.kernel);
    json.key("arch").text_or_null(objection.arch).key("file").text_or_null(file);
    json.key("line").number(line > 0 ? Amount(line) : Amount());
    json.key("message").text(objection.message);
    write_text_list(json.key("notes"), objection.notes);
    json.end_object();
  }
  json.end_array();
  write_text_list(json.key("not_buildable"), judged.problems);
  write_text_list(json.key("not_compared"), judged.doubts);
  json.end_object();
}

} // namespace

std::string render_backtest_table(const BacktestView& view) {
  Page page(view.context.terminal);
  for (const JudgedCommit& judged : view.backtest.commits) {
    const std::vector<std::string> reasons = reasons_of(judged, view);
    if (!reasons.empty()) {
      page.heading(
          sprint("{}: {} {}", status_words(judged.status()), judged.commit.date, judged.commit.label()));
    }
    for (const std::string& reason : reasons) {
      page.bullet(reason);
    }
  }
  page.heading(backtest_headline(view.backtest));
  for (const std::string& line : backtest_summary(view)) {
    page.bullet(line);
  }
  return page.take();
}

std::string render_backtest_markdown(const BacktestView& view) {
  std::string text = sprint("### {}\n\n", backtest_headline(view.backtest));
  for (const std::string& line : backtest_summary(view)) {
    text += sprint("- {}\n", markdown_prose(line));
  }
  std::string rows;
  for (const JudgedCommit& judged : view.backtest.commits) {
    std::vector<std::string> reasons = reasons_of(judged, view);
    std::ranges::transform(reasons, reasons.begin(), markdown_prose);
    if (!reasons.empty()) {
      rows +=
          sprint("| {} | {} | {} | {} |\n", judged.commit.short_id(), markdown_prose(judged.commit.subject),
                 status_words(judged.status()), join(reasons, "<br>"));
    }
  }
  return rows.empty() ? text : text + "\n| Commit | Subject | Result | Why |\n|---|---|---|---|\n" + rows;
}

std::string render_backtest_json(const BacktestView& view) {
  const Backtest& backtest = view.backtest;
  JsonWriter json;
  json.begin_object().key("backtest_version").number(k_backtest_version).key("summary").begin_object();
  json.key("commits").number(backtest.commits.size()).key("changed_code").number(backtest.changed_code());
  for (const CommitStatus status : k_commit_statuses) {
    json.key(status_name(status)).number(backtest.count(status));
  }
  json.key("red_by_cause").begin_object();
  for (const auto& [cause, count] : backtest.red_by_cause()) {
    json.key(cause).number(count);
  }
  json.end_object().end_object().key("commits").begin_array();
  for (const JudgedCommit& judged : backtest.commits) {
    write_judged_commit(json.new_line(), judged);
  }
  write_text_list(json.end_array().key("notes"), backtest.caveats);
  return json.end_object().take();
}

} // namespace kb
