#include "report/digest.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <cmath>

namespace kb {

namespace {

constexpr std::size_t k_detail_spill_sites = 3;

auto gravity(const Finding* finding) {
  const double limit = finding->limit.value_or(0);
  const double excess = finding->construct != 0
                            ? -static_cast<double>(finding->construct)
                            : std::abs(finding->value.value_or(limit) - limit) / std::max(limit, 1.0);
  return std::tuple(finding->is_error, finding->is_error && !finding->is_violation(),
                    finding->kind == Finding::Kind::launch, finding->kind == Finding::Kind::hazard,
                    is_about_spills(*finding), excess);
}

} // namespace

bool is_about_spills(const Finding& finding) {
  return finding.metric != nullptr && finding.metric->is_spill && finding.value;
}

bool is_graver(const Finding& a, const Finding& b) {
  return gravity(&a) > gravity(&b);
}

std::string_view headline(const View& view) {
  if (view.lists_hazards) {
    return "Hazards";
  }
  const Outcome outcome = view.verdict.outcome();
  if (outcome == Outcome::passes) {
    return view.context.budget.empty()             ? "No budget"
           : view.verdict.summary.enforces_nothing ? "Nothing enforced"
                                                   : "Within budget";
  }
  return outcome == Outcome::violation ? "Over budget" : "Could not tell";
}

std::vector<const Finding*> worst_first(const Verdict& verdict) {
  std::vector<const Finding*> findings;
  findings.reserve(verdict.findings.size());
  for (const Finding& finding : verdict.findings) {
    findings.push_back(&finding);
  }
  std::ranges::stable_sort(findings, std::greater(), gravity);
  return findings;
}

std::vector<std::string> finding_details(const Finding& finding, const Context& context) {
  std::vector<std::string> lines;
  if (finding.rule_line != 0) {
    lines.push_back(sprint("set at {}{}{}", place_text({context.budget.filename(), finding.rule_line}),
                           finding.reason.empty() ? "" : ": ", finding.reason));
  }
  lines.insert(lines.end(), finding.notes.begin(), finding.notes.end());
  for (const Remark& remark : finding.remarks) {
    lines.push_back(remark.place.file.empty() ? remark.text
                                              : sprint("{}: {}", place_text(remark.place), remark.text));
  }
  if (is_about_spills(finding)) {
    const std::span sites = finding.kernel->spill_sites;
    for (const SpillSite& site : sites.first(std::min(sites.size(), k_detail_spill_sites))) {
      lines.push_back(sprint("spills at {}: {} bytes of stores, {} of loads{}",
                             place_text({site.file, site.line}), site.stores, site.loads,
                             site.in_loop == true ? ", in a loop" : ""));
    }
  }
  return lines;
}

std::string drift_message(const Drift& drift, const Labels& labels) {
  return sprint("{} drifted: {}", labels.with_arch(drift.kernel->name, drift.kernel->arch), drift.text);
}

std::string short_list(std::vector<std::string> items, std::size_t most) {
  std::string last = items.size() > most ? sprint("{} more", items.size() - most) : items.back();
  items.resize(items.size() > most ? most : items.size() - 1);
  return items.empty() ? last : sprint("{} and {}", join(items, ", "), last);
}

std::string place_text(const Location& place) {
  return place.line > 0 ? sprint("{}:{}", place.file, place.line) : place.file;
}

std::string repository_path(std::string_view portable, const Context& context) {
  const fs::path path = context.roots.locate(portable);
  if (!path.is_absolute()) {
    return "";
  }
  std::string relative =
      Roots{.project = context.repository, .reach_out = false}.portable(path, working_tree());
  return relative.starts_with('/') ? "" : std::move(relative);
}

Location repository_place(const Finding& finding, const Context& context) {
  for (const Location& place :
       {finding.place, Location{finding.kernel == nullptr ? "" : finding.kernel->source},
        Location{context.budget.filename(), finding.rule_line}}) {
    if (std::string file = repository_path(place.file, context); !file.empty()) {
      return {std::move(file), place.line};
    }
  }
  return {};
}

std::string message_at(const Location& place, const Finding& finding, const Context& context) {
  const bool moved = place.file.empty() || place.file != repository_path(finding.place.file, context);
  return moved && !finding.place.file.empty() ? sprint("{}: {}", place_text(finding.place), finding.message)
                                              : finding.message;
}

bool is_listed(const Kernel& kernel) {
  return !kernel.is_function || (!kernel.called && metric(MetricId::spill_bytes).read(kernel, {}).value > 0);
}

std::string markup_text(std::string_view text) {
  std::string result = printable(text);
  for (const auto& [from, to] : {std::pair("&", "&amp;"),
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"\uFFFE", "\uFFFD"},
                                 {"\uFFFF", "\uFFFD"}}) {
    result = replace_all(result, from, to);
  }
  return result;
}

} // namespace kb
