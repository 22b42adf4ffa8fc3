#include "report/formats.hpp"
#include "store/measurements_json.hpp"
#include "store/profile.hpp"

namespace kb {

namespace {

void write_step(JsonWriter& json, std::string_view key, const std::optional<Step>& step) {
  json.key(key);
  if (step) {
    json.begin_object()
        .key("at")
        .number(step->amount)
        .key("blocks_per_sm")
        .number(step->blocks_per_sm)
        .end_object();
  } else {
    json.null();
  }
}

void write_launch(JsonWriter& json, const Kernel& kernel, const Assessment& assessment) {
  json.key("max_block_size").number(assessment.demand ? Figure(largest_block(*assessment.demand)) : Figure());
  if (!assessment.launches.empty() && assessment.launches[0] != KernelLaunch()) {
    write_launch_keys(json.key("judged_launch").begin_object(), assessment.launches[0]);
    json.end_object();
  }
  json.key("occupancy");
  if (!assessment.demand || !assessment.occupancy) {
    json.null();
    return;
  }
  const Occupancy& now = *assessment.occupancy;
  json.begin_object().key("block_size").number(now.block_size).key("blocks_per_sm").number(now.blocks_per_sm);
  json.key("percent")
      .number(metric(MetricId::occupancy).read(kernel, now).value)
      .key("limiter")
      .text(now.limiter);
  json.key("dynamic_shared_memory").number(assessment.demand->dynamic_shared);
  const Steps registers = register_steps(*assessment.demand);
  const Steps shared = shared_memory_steps(*assessment.demand);
  write_step(json, "registers_to_gain", registers.up);
  write_step(json, "registers_to_lose", registers.down);
  write_step(json, "shared_memory_to_gain", shared.up);
  write_step(json, "shared_memory_to_lose", shared.down);
  json.end_object();
}

void write_findings(JsonWriter& json, const Verdict& verdict) {
  json.key("findings").begin_array();
  for (const Finding& finding : verdict.findings) {
    json.new_line().begin_object().key("kind").text(finding.kind_name());
    json.key("id").text_or_null(finding.kernel == nullptr ? "" : kernel_id(*finding.kernel));
    json.key("name").text_or_null(finding.kernel == nullptr ? "" : finding.kernel->name);
    json.key("arch").text_or_null(finding.arch).key("metric").text_or_null(finding.topic());
    json.key("value").number(finding.value).key("limit").number(finding.limit);
    json.key("severity").text(finding.is_error ? "error" : "warning").key("message").text(finding.message);
    json.key("file")
        .text_or_null(finding.place.file)
        .key("line")
        .number(finding.place.line > 0 ? finding.place.line : Figure());
    json.key("construct")
        .number(finding.construct == 0 ? Figure() : static_cast<std::int64_t>(finding.construct));
    json.key("reason").text_or_null(finding.reason).key("notes").begin_array();
    for (const std::string& note : finding.notes) {
      json.text(note);
    }
    json.end_array().key("remarks").begin_array();
    for (const auto& [place, text] : finding.remarks) {
      json.begin_object().key("file").text(place.file).key("line").number(place.line);
      json.key("text").text(text).end_object();
    }
    json.end_array().end_object();
  }
  json.new_line().end_array().key("drift").begin_array();
  for (const Drift& drift : verdict.drifts) {
    json.new_line()
        .begin_object()
        .key("id")
        .text(kernel_id(*drift.kernel))
        .key("name")
        .text(drift.kernel->name);
    json.key("arch").text_or_null(drift.kernel->arch).key("message").text(drift.text).end_object();
  }
  json.end_array().key("summary").begin_object();
  for (const auto& [key, field] : {std::pair("kernels", &Summary::kernels),
                                   {"architectures", &Summary::architectures},
                                   {"violations", &Summary::violations},
                                   {"warnings", &Summary::warnings},
                                   {"unmeasured", &Summary::unmeasured},
                                   {"ignored", &Summary::ignored},
                                   {"debug_skipped", &Summary::debug_skipped},
                                   {"lost_autotuning", &Summary::lost_autotuning},
                                   {"not_built", &Summary::not_built},
                                   {"excused", &Summary::excused},
                                   {"improved", &Summary::improved},
                                   {"drifted", &Summary::drifted},
                                   {"stale", &Summary::stale},
                                   {"moved", &Summary::moved},
                                   {"not_compared", &Summary::not_compared},
                                   {"new", &Summary::added}}) {
    json.key(key).number(verdict.summary.*field);
  }
  json.key("left_out").number(std::ssize(verdict.left_out));
  json.end_object();
}

void write_row(JsonWriter& json, std::string_view key, const BaselineRow* row) {
  json.key(key);
  if (row == nullptr) {
    json.null();
    return;
  }
  json.begin_object()
      .key("name")
      .text(row->name)
      .key("source")
      .text_or_null(row->source)
      .key("arch")
      .text_or_null(row->arch);
  json.key("toolkit")
      .text_or_null(row->toolkit)
      .key("variant")
      .text_or_null(row->variant == k_any_variant ? "" : row->variant);
  for (const Metric& metric : metrics()) {
    if (metric.ratcheted) {
      json.key(metric.name).number(row->figures[metric.id].value);
    }
  }
  json.end_object();
}

} // namespace

std::string render_json(const View& view) {
  JsonWriter json;
  write_measurements(
      json.begin_object(), view.measurements, view.order,
      [&](JsonWriter& writer, std::size_t i) {
        write_launch(writer, view.measurements.kernels[i], view.verdict.assessments[i]);
      },
      std::span(view.verdict.left_out).subspan(view.measurements.left_out.size()));
  if (view.is_check) {
    write_findings(json, view.verdict);
  }
  return json.end_object().take();
}

std::string render_json_diff(const Diff& diff, const Context&) {
  JsonWriter json;
  json.begin_object().key("schema").number(k_schema).key("changes").begin_array();
  for (const DiffEntry& entry : diff.entries) {
    json.new_line()
        .begin_object()
        .key("kind")
        .text(entry.kind_name())
        .key("ambiguous")
        .boolean(entry.ambiguous);
    json.key("code").text(name_of(entry.code.value_or(CodeStanding::unknown)));
    json.key("message").text(entry.detail(diff.labels));
    json.key("hazards").begin_array();
    for (const hazards::Change& change : entry.hazards.worse) {
      json.text(change.cause->key);
    }
    json.end_array();
    write_row(json, "old", entry.before);
    write_row(json, "new", entry.after);
    json.end_object();
  }
  json.new_line()
      .end_array()
      .key("unchanged")
      .number(diff.unchanged)
      .key("incomparable")
      .number(diff.incomparable);
  json.key("code").text(name_of(diff.code.whole)).key("code_unknown").text_or_null(diff.code.doubt);
  json.key("notes").begin_array();
  for (const std::string& note : diff.notes) {
    json.text(note);
  }
  return json.end_array().end_object().take();
}

} // namespace kb
