#include "store/triton_json.hpp"

#include "sys/error.hpp"

namespace kb {

namespace {

constexpr std::pair<std::string_view, std::int64_t TritonFacts::*> k_triton_figures[] = {
    {"num_warps", &TritonFacts::num_warps},     {"num_stages", &TritonFacts::num_stages},
    {"num_ctas", &TritonFacts::num_ctas},       {"shared", &TritonFacts::shared},
    {"tmem_size", &TritonFacts::tensor_memory},
};

} // namespace

void write_triton_facts(JsonWriter& json, const std::optional<TritonFacts>& facts) {
  if (!facts) {
    return;
  }
  json.key("triton").begin_object();
  for (const auto& [key, field] : k_triton_figures) {
    json.key(key).number((*facts).*field);
  }
  json.key("tiles").begin_array();
  for (const std::int64_t length : facts->tiles) {
    json.number(length);
  }
  json.end_array().key("lost_autotuning").boolean(facts->lost_autotuning).end_object();
}

std::optional<TritonFacts> read_triton_facts(JsonValue kernel) {
  const JsonValue object = kernel["triton"];
  if (object.is_null()) {
    return std::nullopt;
  }
  TritonFacts facts = read_triton_launch(object);
  object["tiles"].for_each(
      [&](JsonValue length) { facts.tiles.push_back(length.count(k_max_figure).value_or(0)); });
  facts.lost_autotuning = object["lost_autotuning"].flag();
  return facts;
}

TritonFacts read_triton_launch(JsonValue object) {
  TritonFacts facts;
  for (const auto& [key, field] : k_triton_figures) {
    facts.*field = object[key].count(k_max_figure).value_or(facts.*field);
  }
  if (facts.num_warps == 0 || object["shared"].is_null()) {
    throw Error(R"("num_warps" or "shared" is missing)");
  }
  return facts;
}

} // namespace kb
