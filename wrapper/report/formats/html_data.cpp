#include "report/formats/html_data.hpp"

#include "model/name.hpp"
#include "report/diagnostics.hpp"
#include "report/digest.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

namespace kb {

namespace {

/// For the plots of a kernel whose block size nothing declares.
constexpr std::int64_t k_assumed_block_size = 256;

using WriteJson = std::function<void(JsonWriter&)>;

std::string json_of(const WriteJson& write) {
  JsonWriter json;
  write(json);
  std::string text = json.take();
  text.pop_back();
  return text;
}

/// A value for each metric; a lower bound is a list of one.
void write_readings(JsonWriter& json, const std::function<Reading(const Metric&)>& read) {
  json.begin_array();
  for (const Metric& metric : metrics()) {
    const Reading reading = read(metric);
    reading.at_least ? json.begin_array().number(reading.value).end_array() : json.number(reading.value);
  }
  json.end_array();
}

/// [amount, per cent, blocks]
void write_point(JsonWriter& json, std::int64_t amount, const Demand& demand) {
  const Occupancy result = occupancy(demand);
  json.begin_array().number(amount).number(std::round(result.percent * 10) / 10);
  json.number(result.blocks_per_sm).end_array();
}

/// Each amount of `resource`, from the demand's own upwards, at which the resident blocks change.
void write_staircase(JsonWriter& json, Demand demand, std::int64_t Demand::*resource,
                     Steps (*steps)(const Demand&)) {
  json.begin_array();
  for (std::optional<Step> step = Step{demand.*resource}; step; step = steps(demand).down) {
    demand.*resource = step->amount;
    write_point(json, step->amount, demand);
  }
  json.end_array();
}

void write_name(JsonWriter& json, const Kernel& kernel) {
  json.begin_object().key("full").text(kernel.name).key("short").text(short_name(kernel.name, 72));
  json.key("template").text(kernel.name.substr(0, split_name(kernel.name).base_end));
  json.key("isFunction").boolean(kernel.is_function).end_object();
}

void write_build(JsonWriter& json, const Kernel& kernel) {
  json.begin_object().key("arch").text(kernel.arch).key("toolkit").text(kernel.toolkit);
  json.key("variant").text(kernel.variant).key("provisional").boolean(kernel.provisional).end_object();
}

void write_spill_sites(JsonWriter& json, const Kernel& kernel) {
  json.begin_array();
  for (const SpillSite& site : kernel.spill_sites) {
    json.begin_object()
        .key("place")
        .text(place_text({site.file, site.line}))
        .key("stores")
        .number(site.stores);
    json.key("loads").number(site.loads).key("inLoop");
    (site.in_loop ? json.boolean(*site.in_loop) : json.null()).end_object();
  }
  json.end_array();
}

void write_tightest(JsonWriter& json, const std::optional<Headroom>& room) {
  if (!room) {
    json.null();
    return;
  }
  json.begin_object().key("metric").number(static_cast<int>(room->metric->id));
  json.key("left").number(std::round(room->amount * 10) / 10).key("used").number(room->used).end_object();
}

class PageData {
public:
  explicit PageData(const View& view) : m_view(view) {}

  std::string write() {
    std::vector<std::string> rows;
    for (const std::size_t i : m_view.order) {
      if (const Kernel& kernel = m_view.measurements.kernels[i]; is_listed(kernel)) {
        m_row_numbers[&kernel] = rows.size();
        rows.push_back(row(kernel, m_view.verdict.assessments[i]));
      }
    }
    return sprint(
        R"({{"about":{},"findings":{},"parts":[{}],"rows":[{}],"fields":)"
        R"(["name","source","build","status","values","limits","before","tightest","launch","place",)"
        R"("sites"]}})",
        json_of([&](JsonWriter& json) { write_about(json); }),
        json_of([&](JsonWriter& json) { write_page_findings(json); }), join(m_parts, ",\n"),
        join(rows, ",\n"));
  }

private:
  std::size_t part(const WriteJson& write) {
    std::string text = json_of(write); // It may add parts of its own.
    const auto [entry, is_new] = m_part_numbers.try_emplace(std::move(text), m_parts.size());
    if (is_new) {
      m_parts.push_back(entry->first);
    }
    return entry->second;
  }

  std::size_t text_part(std::string_view text) {
    return part([&](JsonWriter& json) { json.text(text); });
  }

  std::size_t readings_part(const std::function<Reading(const Metric&)>& read) {
    return part([&](JsonWriter& json) { write_readings(json, read); });
  }

  /// Shortening a name is slow, and each comes once for every architecture.
  std::size_t name_part(const Kernel& kernel) {
    const auto [entry, is_new] = m_names.try_emplace(kernel.name);
    if (is_new) {
      entry->second = part([&](JsonWriter& json) { write_name(json, kernel); });
    }
    return entry->second;
  }

  std::string row(const Kernel& kernel, const Assessment& assessment) {
    const BaselineRow* before = assessment.baseline;
    const bool comparable = before != nullptr && before->provisional == kernel.provisional;
    const std::array parts{
        name_part(kernel),
        text_part(kernel.source),
        part([&](JsonWriter& json) { write_build(json, kernel); }),
        text_part(assessment.status_name()),
        readings_part([&](const Metric& metric) { return metric.read(kernel, assessment.occupancy); }),
        readings_part(
            [&](const Metric& metric) { return Reading{assessment.policy->limits[metric.id].value}; }),
        comparable ? readings_part([&](const Metric& metric) { return before->figures[metric.id]; })
                   : part(&JsonWriter::null),
        part([&](JsonWriter& json) { write_tightest(json, tightest_limit(kernel, assessment)); }),
        assessment.demand ? launch_part(*assessment.demand) : part(&JsonWriter::null),
        text_part(kernel.location ? place_text(*kernel.location) : ""),
        part([&](JsonWriter& json) { write_spill_sites(json, kernel); })};
    return fmt::format("[{}]", fmt::join(parts, ","));
  }

  std::size_t launch_part(const Demand& demand) {
    const auto [entry, is_new] =
        m_launches.try_emplace({demand.arch, demand.registers, demand.static_shared + demand.dynamic_shared,
                                demand.barriers, demand.block_size, demand.launch_bound.value_or(0)});
    if (is_new) {
      entry->second = part([&](JsonWriter& json) { write_curves(json, demand); });
    }
    return entry->second;
  }

  /// The curves are parts of their own.
  void write_curves(JsonWriter& json, Demand demand) {
    json.begin_object().key("assumed").boolean(demand.block_size == 0);
    demand.block_size = demand.block_size == 0 ? k_assumed_block_size : demand.block_size;
    demand.static_shared += std::exchange(demand.dynamic_shared, 0);
    json.key("limiter").text(occupancy(demand).limiter).key("largestBlock").number(largest_block(demand));
    write_point(json.key("now"), demand.block_size, demand);
    json.key("registers").number(demand.registers).key("shared").number(demand.static_shared);
    json.key("byRegisters").number(part([trial = demand](JsonWriter& curve) mutable {
      trial.registers = 1;
      write_staircase(curve, trial, &Demand::registers, register_steps);
    }));
    json.key("byShared").number(part([trial = demand](JsonWriter& curve) mutable {
      trial.static_shared = 0;
      write_staircase(curve, trial, &Demand::static_shared, shared_memory_steps);
    }));
    json.key("byBlockSize").number(part([trial = demand](JsonWriter& curve) mutable {
      curve.begin_array();
      for (trial.block_size = 32; trial.block_size <= 1024; trial.block_size += 32) {
        write_point(curve, trial.block_size, trial);
      }
      curve.end_array();
    }));
    json.end_object();
  }

  void write_about(JsonWriter& json) const {
    json.begin_object().key("hasBudget").boolean(!m_view.context.budget.empty());
    json.key("hasBaseline").boolean(m_view.verdict.summary.has_baseline);
    json.key("sortedBy").text_or_null(m_view.sorted_by == nullptr ? "" : m_view.sorted_by->name);
    json.key("metrics").begin_array();
    for (const Metric& metric : metrics()) {
      json.begin_object().key("name").text(metric.name).key("help").text(metric.help);
      json.key("unit").text(metric.unit == Unit::bytes ? " B" : metric.unit == Unit::percent ? "%" : "");
      json.key("isMinimum").boolean(metric.is_minimum()).end_object();
    }
    json.end_array().end_object();
  }

  void write_page_findings(JsonWriter& json) const {
    json.begin_array();
    for (const Finding* finding : worst_first(m_view.verdict)) {
      const auto row_number = m_row_numbers.find(finding->kernel);
      json.new_line().begin_object().key("severity").text(finding->is_error ? "error" : "warning");
      json.key("message").text(finding->message).key("place").text(place_text(finding->place));
      json.key("row").number(row_number == m_row_numbers.end() ? Amount() : row_number->second);
      json.key("accept").text(accept_command(*finding, m_view.context)).key("details").begin_array();
      for (const std::string& line : finding_details(*finding, m_view.context)) {
        json.text(line);
      }
      json.end_array().end_object();
    }
    json.end_array();
  }

  const View& m_view;
  std::vector<std::string> m_parts;
  std::unordered_map<std::string, std::size_t> m_part_numbers;
  std::unordered_map<std::string_view, std::size_t> m_names;
  std::map<std::array<std::int64_t, 6>, std::size_t> m_launches;
  std::unordered_map<const Kernel*, std::size_t> m_row_numbers;
};

} // namespace

std::string html_data(const View& view) {
  return PageData(view).write();
}

} // namespace kb
