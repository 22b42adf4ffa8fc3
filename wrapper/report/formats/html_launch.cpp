#include "report/formats/html_launch.hpp"

#include <cmath>
#include <utility>

namespace kb {

namespace {

/// For the plots of a kernel whose block size nothing declares.
constexpr std::int64_t k_assumed_block_size = 256;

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

} // namespace

void write_html_launch(JsonWriter& json, HtmlParts& parts, Demand demand) {
  json.begin_object().key("assumed").boolean(demand.block_size == 0);
  demand.block_size = demand.block_size == 0 ? k_assumed_block_size : demand.block_size;
  demand.static_shared += std::exchange(demand.dynamic_shared, 0);
  json.key("limiter").text(occupancy(demand).limiter).key("largestBlock").number(largest_block(demand));
  write_point(json.key("now"), demand.block_size, demand);
  json.key("registers").number(demand.registers).key("shared").number(demand.static_shared);
  json.key("byRegisters").number(parts.add([trial = demand](JsonWriter& curve) mutable {
    trial.registers = 1;
    write_staircase(curve, trial, &Demand::registers, register_steps);
  }));
  json.key("byShared").number(parts.add([trial = demand](JsonWriter& curve) mutable {
    trial.static_shared = 0;
    write_staircase(curve, trial, &Demand::static_shared, shared_memory_steps);
  }));
  json.key("byBlockSize").number(parts.add([trial = demand](JsonWriter& curve) mutable {
    curve.begin_array();
    for (trial.block_size = 32; trial.block_size <= 1024; trial.block_size += 32) {
      write_point(curve, trial.block_size, trial);
    }
    curve.end_array();
  }));
  json.end_object();
}

} // namespace kb
