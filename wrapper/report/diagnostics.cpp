#include "report/diagnostics.hpp"

#include "budget/finding_text.hpp"
#include "report/digest.hpp"
#include "report/folding.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace kb {

namespace {

using Ink = Terminal::Ink;

class Writer {
public:
  explicit Writer(const Context& context) : m_context(context) {}

  void add(const FindingGroup& group) {
    if (group.messages[0].shown.rests_on_guess && !std::exchange(m_is_at_guesses, true)) {
      m_text += paint(Ink::bold, k_guesses_heading) + "\n";
    }
    const Kernel* spills_shown = nullptr;
    for (const auto& [finding, rest] : group.messages) {
      add_message(finding);
      if (is_about_spills(finding) && std::exchange(spills_shown, finding.kernel) != finding.kernel) {
        add_largest_spill_site(*finding.kernel);
      }
      for (const std::string& text : rest) {
        note({}, text);
      }
    }
    for (const NextStep& step : next_steps(group.findings, m_context)) {
      note({}, step.command.empty() ? step.words : sprint("{} `{}`", step.words, step.command));
      m_lacks_lines = m_lacks_lines || (step.purpose == NextStep::Purpose::understand &&
                                        std::ranges::any_of(group.messages, lacks_lines));
    }
  }

  std::string finish() {
    if (m_lacks_lines) {
      note({}, "compile with -lineinfo to get the source lines here; it does not change the code");
    }
    return std::move(m_text);
  }

private:
  static bool lacks_lines(const FoldedFinding& message) {
    const Kernel* kernel = message.shown.kernel;
    return kernel != nullptr && !kernel->location && kernel->binary_read;
  }

  void add_message(const Finding& finding) {
    const std::string where = place(finding.place);
    m_text += sprint("{} {} {}\n", paint(Ink::bold, where.empty() ? "kernel-budget:" : where),
                     finding.is_error ? paint(Ink::red, "error:") : paint(Ink::yellow, "warning:"),
                     finding.message);
    if (finding.rule_line != 0) {
      note({m_context.budget.filename(), finding.rule_line},
           finding.reason.empty() ? "set here" : "set here: " + finding.reason);
    }
    for (const std::string& text : finding.notes) {
      note({}, text);
    }
    for (const Remark& remark : finding.remarks) {
      note(remark.place, remark.text);
    }
  }

  std::string paint(Ink ink, std::string_view text) const { return m_context.terminal.paint(ink, text); }

  std::string place(const Location& location) {
    const auto [shown, is_new] = m_shown_paths.try_emplace(location.file);
    shown->second = is_new ? m_context.roots.display(location.file) : shown->second;
    return location.file.empty() ? ""
           : location.line > 0   ? sprint("{}:{}:", shown->second, location.line)
                                 : shown->second + ":";
  }

  void note(const Location& location, std::string_view text) {
    m_text += sprint("{}{} {}\n", location.file.empty() ? "" : paint(Ink::bold, place(location)) + " ",
                     paint(Ink::cyan, "note:"), printable(text));
  }

  /// `explain` lists the others.
  void add_largest_spill_site(const Kernel& kernel) {
    if (!kernel.spill_sites.empty()) {
      const SpillSite& site = kernel.spill_sites[0];
      note({site.file, site.line}, sprint("spills here: {} bytes of stores, {} of loads{}", site.stores,
                                          site.loads, site.in_loop == true ? ", in a loop" : ""));
    }
  }

  const Context& m_context;
  std::string m_text;
  bool m_lacks_lines = false;
  bool m_is_at_guesses = false;
  std::map<std::string, std::string> m_shown_paths;
};

} // namespace

std::string left_out_notes(const View& view) {
  const std::vector<LeftOut>& items = view.verdict.left_out;
  if (!view.verbose && !items.empty()) {
    return sprint("note: {} left out; --verbose says which, and why\n", count_of(std::ssize(items), "path"));
  }
  std::string text;
  for (const LeftOut& item : items) {
    text += sprint("{}: note: left out: {}\n", view.context.roots.display(item.path), printable(item.reason));
  }
  return inert_lines(text);
}

std::string drift_notes(const View& view) {
  constexpr std::size_t k_most_lines = 10;
  const std::vector<Drift>& drifts = view.verdict.drifts;
  const std::size_t shown = view.verbose ? drifts.size() : std::min(drifts.size(), k_most_lines);
  std::string text;
  for (const Drift& drift : std::span(drifts).first(shown)) {
    const Location place = place_of(*drift.kernel);
    const std::string where =
        place.file.empty() ? "" : place_text({view.context.roots.display(place.file), place.line}) + ": ";
    text += sprint("{}note: {}\n", where, drift_message(drift, view.verdict.labels));
  }
  if (shown < drifts.size()) {
    text += sprint("note: {} more drifted; --verbose lists them\n", drifts.size() - shown);
  }
  return inert_lines(text);
}

std::string render_diagnostics(const std::vector<Finding>& findings, const Context& context, bool verbose) {
  std::vector<const Finding*> in_order;
  std::ranges::transform(findings, std::back_inserter(in_order), [](const Finding& each) { return &each; });
  Writer writer(context);
  for (const FindingGroup& group : fold_findings(in_order, verbose)) {
    writer.add(group);
  }
  return inert_lines(writer.finish());
}

} // namespace kb
