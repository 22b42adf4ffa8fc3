#include "report/screens/tune.hpp"
#include "store/measurements_json.hpp"

#include <array>

namespace kb {

namespace {

constexpr std::array<std::string_view, 7> k_point_keys{
    "cap", "registers", "spill_stores", "spill_loads", "stack", "blocks_per_sm", "occupancy"};

std::array<Amount, k_point_keys.size()> point_values(const SweepPoint& point) {
  return {point.attribute.cap == 0 ? Amount() : Amount(point.attribute.cap),
          point.registers,
          point.spill_stores,
          point.spill_loads,
          point.stack,
          metric(MetricId::blocks_per_sm).read({}, point.occupancy).value,
          metric(MetricId::occupancy).read({}, point.occupancy).value};
}

void write_point(JsonWriter& json, const SweepPoint& point) {
  json.begin_object();
  const auto values = point_values(point);
  for (std::size_t i = 0; i < values.size(); ++i) {
    json.key(k_point_keys[i]).number(values[i]);
  }
  json.key("problem").text_or_null(point.problem).end_object();
}

void write_points(JsonWriter& json, std::string_view key, const std::vector<SweepPoint>& points) {
  json.key(key).begin_array();
  for (const SweepPoint& point : points) {
    write_point(json.new_line(), point);
  }
  json.end_array();
}

void write_recommendation(JsonWriter& json, const TuneView& view, const SweepPoint& best) {
  const Sweep& sweep = view.sweep;
  json.begin_object().key("cap").number(best.attribute.cap);
  json.key("attribute").text_or_null(sweep.already_best ? "" : best.attribute.text());
  json.key("confirmed").boolean(sweep.confirmed || sweep.already_best);
  json.key("rule").text(tune_rule(view)).end_object();
}

} // namespace

std::string render_tune_json(const TuneView& view) {
  const Sweep& sweep = view.sweep;
  const Kernel& kernel = *view.selected.focus().kernel;
  JsonWriter json;
  json.begin_object().key("schema").number(k_schema);
  json.key("symbol").text(kernel.symbol).key("name").text(kernel.name).key("arch").text(kernel.arch);
  json.key("source").text(kernel.source).key("toolkit").text(view.workbench.nvcc().toolkit);
  json.key("block_size").number(sweep.launch.demand.block_size);
  json.key("block_size_guessed").boolean(sweep.launch.guessed);
  json.key("provisional").boolean(sweep.has_unseen_callees);
  write_point(json.key("built"), sweep.built);
  write_point(json.key("current"), sweep.current);
  write_points(json, "points", sweep.points);
  write_points(json, "compiled", sweep.compiled);
  json.key("fast_math");
  sweep.fast_math ? write_point(json, *sweep.fast_math) : void(json.null());
  json.key("recommended");
  sweep.best ? write_recommendation(json, view, sweep.points[*sweep.best]) : void(json.null());
  return json.end_object().take();
}

std::string render_tune_csv(const TuneView& view) {
  std::string text;
  for (const std::string_view key : k_point_keys) {
    text += sprint("{},", key);
  }
  text += "recommended\n";
  for (std::size_t i = 0; i < view.sweep.points.size(); ++i) {
    for (const Amount& value : point_values(view.sweep.points[i])) {
      text += value ? sprint("{},", *value) : ",";
    }
    text += view.sweep.best == i ? "true\n" : "false\n";
  }
  return text;
}

} // namespace kb
