#include "report/formats/html_evidence.hpp"

#include "baseline/hazard_changes.hpp"
#include "budget/advice_text.hpp"
#include "budget/hazard_list.hpp"
#include "report/digest.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cmath>

namespace kb {

namespace {

/// A hazard or an asset that is worth a mention.
struct ShownCause {
  std::string change; ///< "gained double-precision arithmetic"; empty if it is as in the baseline.
  bool is_worse = false;
  bool is_present = true;
};

/// In the order of the table of causes: hazards, then assets.
using ShownCauses = std::map<const hazards::Cause*, ShownCause>;

/// The hazards that `report --hazards` lists, and any that the gate objects to.
ShownCauses shown_hazards(const CodeFacts& code, const Policy& policy,
                          std::span<const Finding* const> findings) {
  ShownCauses shown;
  for (const HazardSite& site : code.sites) {
    if (is_worth_listing(site, policy)) {
      shown[hazards::find_cause(site.cause)];
    }
  }
  for (const Finding* finding : findings) {
    if (finding->cause != nullptr && finding->cause->kind == hazards::Kind::hazard) {
      shown[finding->cause];
    }
  }
  return shown;
}

void add_assets(ShownCauses& shown, const HazardTexts& texts) {
  for (const HazardSummary& summary : known_summaries(texts)) {
    for (const hazards::Cause& cause : hazards::causes()) {
      if (cause.kind == hazards::Kind::asset && hazards::has_asset(summary, cause.key)) {
        shown[&cause];
      }
    }
  }
}

void add_cause_changes(ShownCauses& shown, const HazardTexts& texts, const BaselineRow* before) {
  const hazards::Changes changes = hazard_changes(before == nullptr ? HazardTexts() : before->hazards, texts);
  for (const hazards::Change& change : changes.better) {
    shown[change.cause] = {.change = change_text(change), .is_present = change.after > 0};
  }
  for (const hazards::Change& change : changes.worse) {
    // A loss such as low occupancy has no weight of its own, and shows only as a change.
    const bool is_present = change.after > 0 || change.cause->kind != hazards::Kind::asset;
    shown[change.cause] = {.change = change_text(change), .is_worse = true, .is_present = is_present};
  }
}

/// "the usual cure: end float literals in f; that would save about 90% of its time"
std::string page_advice(const Kernel& kernel, const hazards::Cause& cause, const Advice& advice) {
  if (cause.kind == hazards::Kind::asset) {
    return "worth keeping";
  }
  return sprint("the {}cure: {}{}", has_worked_cure(kernel, advice) ? "" : "usual ",
                cure_for(kernel, cause, advice),
                advice.saving > 0 ? sprint("; that {}", saving_text(advice)) : "");
}

void write_line_registers(JsonWriter& json, const AnnotatedLine& line) {
  if (line.live) {
    json.key("live").number(*line.live).key("isPeak").boolean(line.is_peak);
  }
  if (line.held.empty()) {
    return;
  }
  json.key("held").begin_array();
  for (const Holder& holder : line.held) {
    json.begin_object().key("registers").number(holder.registers).key("text").text(holder.text).end_object();
  }
  json.end_array();
}

void write_line_spills(JsonWriter& json, const Kernel& kernel, const AnnotatedLine& line) {
  if (line.spill_stores + line.spill_loads == 0) {
    return;
  }
  const bool in_loop = std::ranges::any_of(kernel.spill_sites, [&](const SpillSite& site) {
    return site.in_loop == true && Location{site.file, site.line} == line.place;
  });
  json.key("spills").begin_object().key("stores").number(line.spill_stores);
  json.key("loads").number(line.spill_loads).key("inLoop").boolean(in_loop).end_object();
}

} // namespace

void write_html_code(JsonWriter& json, const Kernel& kernel, const Policy& policy, const BaselineRow* before,
                     std::span<const Finding* const> findings) {
  if (!kernel.code || known_summaries(kernel.code->hazards).empty()) {
    json.null();
    return;
  }
  ShownCauses causes = shown_hazards(*kernel.code, policy, findings);
  add_assets(causes, kernel.code->hazards);
  add_cause_changes(causes, kernel.code->hazards, before);
  json.begin_object().key("live").number(kernel.code->live_registers).key("causes").begin_array();
  for (const auto& [cause, shown] : causes) {
    const HazardSite* site = kernel.code->site_of(cause->key);
    json.begin_object().key("key").text(cause->key).key("detail").text(site == nullptr ? "" : site->detail);
    const bool has_place = site != nullptr && !site->locations.empty();
    json.key("place").text(has_place ? place_text(site->locations[0]) : "");
    json.key("change").text(shown.change).key("isWorse").boolean(shown.is_worse);
    json.key("isPresent").boolean(shown.is_present);
    json.key("advice")
        .text(page_advice(kernel, *cause, site == nullptr ? Advice() : site->advice))
        .end_object();
  }
  json.end_array().end_object();
}

void write_html_listing(JsonWriter& json, HtmlParts& parts, const Kernel& kernel, const Listing& listing) {
  json.begin_object().key("bound").text(listing.bound).key("remedy").text(listing.remedy);
  json.key("remarks").begin_array();
  for (const std::string& remark : listing.remarks) {
    json.text(remark);
  }
  json.end_array().key("lines").begin_array();
  for (const AnnotatedLine& line : listing.lines) {
    json.begin_object()
        .key("file")
        .number(parts.add_text(line.place.file))
        .key("line")
        .number(line.place.line);
    if (line.text) {
      json.key("text").number(parts.add_text(*line.text));
    }
    if (const double percent = std::round(100 * line.time_share); percent > 0 && !listing.bound.empty()) {
      json.key("time").number(percent);
    }
    write_line_registers(json, line);
    write_line_spills(json, kernel, line);
    if (!line.causes.empty()) {
      json.key("causes").begin_array();
      for (const std::string& cause : line.causes) {
        json.text(cause);
      }
      json.end_array();
    }
    json.end_object();
  }
  json.end_array().end_object();
}

} // namespace kb
