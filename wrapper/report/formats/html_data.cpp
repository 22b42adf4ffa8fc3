#include "report/formats/html_data.hpp"

#include "model/toolkit.hpp"
#include "report/digest.hpp"
#include "report/formats/html_evidence.hpp"
#include "report/formats/html_findings.hpp"
#include "report/formats/html_launch.hpp"
#include "report/formats/html_names.hpp"
#include "report/formats/html_usage.hpp"
#include "sys/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace kb {

namespace {

/// What the page calls the parts of a row, in their order.
constexpr std::array k_row_fields{"kernel", "source",   "build",  "status", "values", "limits",
                                  "before", "tightest", "launch", "place",  "code",   "listing",
                                  "triton", "findings", "isNew",  "usage"};

/// A value for each metric; a lower bound is a list of one.
void write_readings(JsonWriter& json, const std::function<Reading(const Metric&)>& read) {
  json.begin_array();
  for (const Metric& metric : metrics()) {
    const Reading reading = read(metric);
    reading.at_least ? json.begin_array().number(reading.value).end_array() : json.number(reading.value);
  }
  json.end_array();
}

void write_build(JsonWriter& json, const Kernel& kernel) {
  json.begin_object()
      .key("arch")
      .text(kernel.arch)
      .key("toolkit")
      .text(kernel.toolkit.empty() ? "" : toolkit_text(kernel.toolkit));
  json.key("variant").text(kernel.variant).key("provisional").boolean(kernel.provisional);
  json.key("estimated").boolean(kernel.estimated).end_object();
}

void write_tightest(JsonWriter& json, const std::optional<Headroom>& room) {
  if (!room) {
    json.null();
    return;
  }
  json.begin_object().key("metric").number(static_cast<int>(room->metric->id));
  json.key("left").number(std::round(room->amount * 10) / 10).key("used").number(room->used).end_object();
}

void write_page_triton(JsonWriter& json, const Kernel& kernel) {
  if (!kernel.triton) {
    json.null();
    return;
  }
  json.begin_object()
      .key("warps")
      .number(kernel.triton->num_warps)
      .key("stages")
      .number(kernel.triton->num_stages);
  json.key("tiles").begin_array();
  for (const std::int64_t length : kernel.triton->tiles) {
    json.number(length);
  }
  json.end_array().end_object();
}

/// A candidate that lost Triton's autotuning is skipped for a reason of its own.
std::string_view page_status(const Kernel& kernel, const Assessment& assessment) {
  const bool has_lost = assessment.status == Assessment::Status::skipped && kernel.lost_autotuning();
  return has_lost ? "lost" : assessment.status_name();
}

/// As the summary counts them, so not one that may be a row under another name.
bool is_marked_new(const Kernel& kernel, const Assessment& assessment) {
  const bool is_new = assessment.is_new() && assessment.comparison && assessment.comparison->match.is_new();
  return is_new && assessment.status >= Assessment::Status::ok && !kernel.provisional;
}

void write_page_metrics(JsonWriter& json) {
  json.begin_array();
  for (const Metric& metric : metrics()) {
    json.begin_object().key("name").text(metric.name).key("label").text(metric.label);
    json.key("help").text(metric.help).key("isSpill").boolean(metric.is_spill);
    json.key("unit").text(metric.unit == Unit::bytes ? " B" : metric.unit == Unit::percent ? "%" : "");
    json.key("isMinimum").boolean(metric.is_minimum()).end_object();
  }
  json.end_array();
}

void write_page_causes(JsonWriter& json) {
  json.begin_object();
  for (const hazards::Cause& cause : hazards::causes()) {
    json.key(cause.key).begin_object().key("title").text(cause.title);
    json.key("isAsset").boolean(cause.kind == hazards::Kind::asset).end_object();
  }
  json.end_object();
}

class PageData {
public:
  explicit PageData(const View& view)
      : m_view(view), m_names(view.measurements.kernels, view.verdict.labels),
        m_findings(view, m_parts, m_row_numbers) {}

  std::string write() {
    std::vector<std::string> rows;
    for (const std::size_t i : m_view.order) {
      if (const Kernel& kernel = m_view.measurements.kernels[i]; is_listed(kernel)) {
        m_row_numbers[&kernel] = rows.size();
        rows.push_back(row(kernel, m_view.verdict.assessments[i]));
      }
    }
    const std::vector<std::string> subjects = m_findings.of_all_subjects();
    const std::array about{json_of([&](JsonWriter& json) { write_about(json); })};
    return data_elements("about", about) + data_elements("parts", m_parts.values()) +
           data_elements("rows", rows) + data_elements("subjects", subjects);
  }

private:
  std::string row(const Kernel& kernel, const Assessment& assessment) {
    const BaselineRow* before = assessment.baseline();
    if (before != nullptr && before->provisional != kernel.provisional) {
      before = nullptr;
    }
    const std::array<std::size_t, k_row_fields.size()> parts{
        kernel_part(kernel),
        m_parts.add_text(kernel.source),
        m_parts.add([&](JsonWriter& json) { write_build(json, kernel); }),
        m_parts.add_text(page_status(kernel, assessment)),
        readings_part([&](const Metric& metric) { return metric.read(kernel, assessment.occupancy); }),
        readings_part(
            [&](const Metric& metric) { return Reading{assessment.policy->limits[metric.id].value}; }),
        before == nullptr ? m_parts.add_null()
                          : readings_part([&](const Metric& metric) { return before->figures[metric.id]; }),
        m_parts.add([&](JsonWriter& json) { write_tightest(json, tightest_limit(kernel, assessment)); }),
        assessment.demand ? launch_part(*assessment.demand) : m_parts.add_null(),
        m_parts.add_text(kernel.location ? place_text(*kernel.location) : ""),
        m_parts.add([&](JsonWriter& json) {
          write_html_code(json, kernel, *assessment.policy, before, m_findings.about(kernel));
        }),
        listing_part(kernel),
        m_parts.add([&](JsonWriter& json) { write_page_triton(json, kernel); }),
        m_parts.add([&](JsonWriter& json) { m_findings.write_of(json, kernel); }),
        m_parts.add([&](JsonWriter& json) { json.boolean(is_marked_new(kernel, assessment)); }),
        m_parts.add(
            [&](JsonWriter& json) { write_html_usage(json, kernel, assessment, m_view.measurements.run); })};
    return fmt::format("[{}]", fmt::join(parts, ","));
  }

  std::size_t readings_part(const std::function<Reading(const Metric&)>& read) {
    return m_parts.add([&](JsonWriter& json) { write_readings(json, read); });
  }

  /// Working on a name is slow, and each comes once for every architecture.
  std::size_t kernel_part(const Kernel& kernel) {
    const auto [entry, is_new] = m_kernels.try_emplace({kernel.source, kernel.name});
    if (is_new) {
      entry->second = m_parts.add([&](JsonWriter& json) { m_names.write(json, kernel); });
    }
    return entry->second;
  }

  std::size_t launch_part(const Demand& demand) {
    const auto [entry, is_new] =
        m_launches.try_emplace({demand.arch, demand.registers, demand.static_shared + demand.dynamic_shared,
                                demand.barriers, demand.block_size, demand.launch_bound.value_or(0)});
    if (is_new) {
      entry->second = m_parts.add([&](JsonWriter& json) { write_html_launch(json, m_parts, demand); });
    }
    return entry->second;
  }

  std::size_t listing_part(const Kernel& kernel) {
    const auto found = m_view.listings.find(&kernel);
    if (found == m_view.listings.end()) {
      return m_parts.add_null();
    }
    return m_parts.add([&](JsonWriter& json) { write_html_listing(json, m_parts, kernel, found->second); });
  }

  void write_about(JsonWriter& json) const {
    json.begin_object().key("hasBudget").boolean(!m_view.context.budget.empty());
    json.key("isJudged").boolean(!m_view.context.budget.empty() && !m_view.verdict.summary.enforces_nothing);
    json.key("hasBaseline").boolean(m_view.verdict.summary.has_baseline);
    json.key("sortedBy").text_or_null(m_view.sorted_by == nullptr ? "" : m_view.sorted_by->name);
    json.key("findingCount").number(m_view.verdict.findings.size());
    json.key("inputs").text(m_view.context.inputs);
    json.key("listsHazards").boolean(m_view.lists_hazards);
    const std::optional<Run>& run = m_view.measurements.run;
    json.key("isProfile").boolean(run.has_value()).key("runNotes").begin_array();
    for (const std::string& note : run ? html_run_notes(*run) : std::vector<std::string>()) {
      json.text(note);
    }
    json.end_array();
    write_page_metrics(json.key("metrics"));
    write_page_causes(json.key("causes"));
    json.key("fields").begin_array();
    for (const char* field : k_row_fields) {
      json.text(field);
    }
    json.end_array().end_object();
  }

  const View& m_view;
  const HtmlNames m_names;
  HtmlParts m_parts;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> m_kernels;
  std::map<std::array<std::int64_t, 6>, std::size_t> m_launches;
  std::unordered_map<const Kernel*, std::size_t> m_row_numbers;
  HtmlFindings m_findings;
};

} // namespace

std::string html_data(const View& view) {
  return PageData(view).write();
}

} // namespace kb
