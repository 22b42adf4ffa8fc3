#include "report/diagnostics.hpp"

#include "budget/finding_text.hpp"
#include "report/digest.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace kb {

namespace {

using Ink = Terminal::Ink;

constexpr std::size_t k_max_spill_sites = 3;

class Writer {
public:
  explicit Writer(const Context& context) : m_context(context) {}

  void add(const Finding& finding, const Finding* previous, const Finding* next) {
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
    if (is_spill(&finding) && !(is_spill(previous) && previous->kernel == finding.kernel)) {
      add_spill_sites(*finding.kernel);
    }
    remember(m_explain, explain_command(finding, m_context));
    remember(m_accept, accept_command(finding, m_context));
    m_lacks_lines = m_lacks_lines || (!m_explain.empty() && finding.kernel != nullptr &&
                                      !finding.kernel->location && finding.kernel->binary_read);
    // One kernel's findings, for all its architectures, share their commands.
    if (next == nullptr || next->kernel == nullptr || finding.kernel == nullptr ||
        next->kernel->name != finding.kernel->name) {
      suggest("see", std::exchange(m_explain, {}));
      suggest("if this is intended, run", std::exchange(m_accept, {}));
    }
  }

  std::string finish() {
    if (m_lacks_lines) {
      note({}, "compile with -lineinfo to get the source lines here; it does not change the code");
    }
    return std::move(m_text);
  }

private:
  static bool is_spill(const Finding* finding) {
    return finding != nullptr && finding->metric != nullptr && finding->metric->is_spill && finding->value;
  }

  static void remember(std::string& kept, std::string command) {
    kept = command.empty() ? kept : std::move(command);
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

  void suggest(std::string_view lead, const std::string& command) {
    if (!command.empty()) {
      note({}, sprint("{} `{}`", lead, command));
    }
  }

  void add_spill_sites(const Kernel& kernel) {
    for (const SpillSite& site :
         std::span(kernel.spill_sites).first(std::min(kernel.spill_sites.size(), k_max_spill_sites))) {
      note({site.file, site.line}, sprint("spills here: {} bytes of stores, {} of loads{}", site.stores,
                                          site.loads, site.in_loop == true ? ", in a loop" : ""));
    }
  }

  const Context& m_context;
  std::string m_text;
  std::string m_explain;
  std::string m_accept;
  bool m_lacks_lines = false;
  std::map<std::string, std::string> m_shown_paths;
};

std::string quoted_pattern(const std::string& pattern) {
  return sprint("'{}'", replace_all(pattern, "'", "'\\''"));
}

} // namespace

std::string explain_command(const Finding& finding, const Context& context) {
  if (finding.kernel == nullptr || finding.kind == Finding::Kind::unmeasured || context.inputs.empty()) {
    return "";
  }
  return sprint("kernel-budget explain {} {}", quoted_pattern(pattern_for(finding.kernel->name)),
                context.inputs);
}

std::string accept_command(const Finding& finding, const Context& context) {
  using enum Finding::Kind;
  if (context.inputs.empty() || (finding.kind != regression && finding.kind != ambiguous &&
                                 finding.kind != no_baseline && !finding.excusable)) {
    return "";
  }
  // It must not accept an overload or another instantiation too, so it is shortened only if it would fill a
  // screen.
  const std::string name = finding.kernel == nullptr ? "" : finding.kernel->name;
  const std::string exact = pattern_for(name, true);
  const std::string bare = pattern_for(name.substr(0, split_name(name).arguments_end), true);
  const std::string pattern = exact.size() <= 160 ? exact : bare.size() <= 600 ? bare : pattern_for(name);
  return sprint("kernel-budget baseline accept {}{}{}", context.partial ? "--partial " : "",
                name.empty() ? "" : sprint("--kernel {} ", quoted_pattern(pattern)), context.inputs);
}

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
    text += sprint("{}note: {}\n", where, drift_message(drift));
  }
  if (shown < drifts.size()) {
    text += sprint("note: {} more drifted; --verbose lists them\n", drifts.size() - shown);
  }
  return inert_lines(text);
}

std::string render_diagnostics(const std::vector<Finding>& findings, const Context& context) {
  Writer writer(context);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    writer.add(findings[i], i > 0 ? &findings[i - 1] : nullptr,
               i + 1 < findings.size() ? &findings[i + 1] : nullptr);
  }
  return inert_lines(writer.finish());
}

} // namespace kb
