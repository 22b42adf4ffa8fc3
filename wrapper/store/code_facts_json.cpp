#include "store/code_facts_json.hpp"

#include "model/hazard.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

JsonWriter& write_place(JsonWriter& json, const Location& place) {
  return json.key("file").text(place.file).key("line").number(place.line);
}

Location read_place(JsonValue value) {
  return {std::string(value["file"].text()), value["line"].count(k_max_figure).value_or(0)};
}

void write_hazard_site(JsonWriter& json, const HazardSite& site) {
  json.begin_object().key("cause").text(site.cause).key("weight").number(site.weight);
  json.key("detail").text(site.detail).key("locations").begin_array();
  for (const Location& place : site.locations) {
    write_place(json.begin_object(), place).end_object();
  }
  json.end_array().key("saving").number(site.advice.saving).key("unless").text_or_null(site.advice.unless);
  json.key("cure").text_or_null(site.advice.cure).end_object();
}

HazardSite read_hazard_site(JsonValue value) {
  HazardSite site{.cause = std::string(value["cause"].text()),
                  .weight = value["weight"].count(k_max_figure).value_or(0),
                  .detail = std::string(value["detail"].text())};
  value["locations"].for_each([&](JsonValue place) { site.locations.push_back(read_place(place)); });
  // In a report that has no savings, the weight is the nearest thing to one.
  site.advice = {.saving = value["saving"].count(k_max_figure).value_or(site.weight),
                 .unless = std::string(value["unless"].text()),
                 .cure = std::string(value["cure"].text())};
  return site;
}

} // namespace

void write_code_facts(JsonWriter& json, const std::optional<CodeFacts>& facts) {
  json.key("live_registers").number(facts ? facts->live_registers : Figure());
  json.key("code");
  if (!facts) {
    json.null();
    return;
  }
  json.begin_object().key("held").begin_array();
  for (const Holder& holder : facts->holders) {
    write_place(json.begin_object(), holder.place);
    json.key("registers").number(holder.registers).key("text").text(holder.text).end_object();
  }
  json.end_array().key("summaries").begin_array();
  for (const std::string& summary : facts->hazards) {
    json.text(summary);
  }
  json.end_array().key("causes").begin_array();
  for (const HazardSite& site : facts->sites) {
    write_hazard_site(json, site);
  }
  json.end_array().key("light_causes").begin_array();
  for (const HazardSite& site : facts->light_sites) {
    write_hazard_site(json, site);
  }
  json.end_array().key("digest").text_or_null(facts->digest);
  json.key("calls_pointer").boolean(facts->calls_pointer);
  json.key("parameters").text_or_null(facts->parameters).end_object();
}

std::optional<CodeFacts> read_code_facts(const JsonValue& kernel) {
  const JsonValue live_registers = kernel["live_registers"];
  const JsonValue code = kernel["code"];
  if (code.is_null()) {
    return std::nullopt;
  }
  CodeFacts facts{.live_registers = live_registers.count(k_max_figure),
                  .digest = std::string(code["digest"].text()),
                  .calls_pointer = code["calls_pointer"].flag()};
  if (!std::ranges::all_of(facts.digest, is_word)) {
    throw Error("\"digest\" should hold hexadecimal digits");
  }
  code["held"].for_each([&](JsonValue holder) {
    facts.holders.push_back({.place = read_place(holder),
                             .registers = holder["registers"].count(k_max_figure).value_or(0),
                             .text = std::string(holder["text"].text())});
  });
  code["summaries"].for_each([&](JsonValue summary) {
    if (!parse_hazard_summary(summary.text())) {
      throw Error("\"summaries\" should have entries like \"v1,cost:1500,fp64:85\"");
    }
    facts.hazards.emplace_back(summary.text());
  });
  std::ranges::sort(facts.hazards);
  code["causes"].for_each([&](JsonValue site) { facts.sites.push_back(read_hazard_site(site)); });
  code["light_causes"].for_each([&](JsonValue site) { facts.light_sites.push_back(read_hazard_site(site)); });
  facts.parameters = code["parameters"].text();
  return facts;
}

} // namespace kb
