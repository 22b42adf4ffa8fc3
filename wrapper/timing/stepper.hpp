#pragma once

#include "timing/trace.hpp"

#include <map>

namespace kb::timing {

/// Some lanes on their way through the code.
struct Path {
  Registers registers;
  Mask lanes = 0;
  double weight = 1; ///< The odds that they come this way.
  bool is_cold = false;
};

/// Those of the lanes, with the probes if lane 0 is among them.
constexpr Mask with_probes(Mask lanes) {
  return has(lanes, 0) ? lanes | (k_everyone & ~k_all_lanes) : lanes & k_all_lanes;
}

/// Runs single instructions, keeps the warp's clock, and writes the trace. Jumps are its caller's.
class Stepper {
public:
  Stepper(const Outline& outline, const Setting& setting, std::int64_t number);

  void step(Index site, Path& path);
  /// A loop begins a pass, or has ended.
  void begin_pass(bool follows_a_pass);
  void begin_block() { m_recent.clear(); }

  Warp warp;
  Traffic traffic;
  Trace trace;

private:
  struct Scoreboard {
    double ready = 0;
    Index site = k_none;
  };
  struct Use {
    Operation operation;
    Space space;
    std::uint32_t buffers;
    std::uint64_t first;
    std::uint64_t last;

    bool operator==(const Use&) const = default;
  };

  Request request_of(const Instruction& instruction, Mask lanes);
  double access(const Instruction& instruction, Step& step, Mask lanes);
  Outcome serve(const Request& request, Index site);
  void note_access(const Request& request, Index site);
  void move_data(const Request& request, const Inputs& inputs);
  void wait_for(const Scoreboard& scoreboard, Step& step);
  void wait_before(const Instruction& instruction, Step& step);
  void wait_after(const Instruction& instruction, Step& step, double latency);

  const Outline& m_outline;
  const Rates& m_rates;
  std::map<std::uint64_t, Value> m_stack; ///< The words of local memory that all lanes have stored to.
  std::vector<Use> m_recent;
  std::uint32_t m_pass = 1;
  bool m_follows_a_pass = false;

  double m_clock = 0;
  std::array<Scoreboard, sass::Schedule::k_scoreboards> m_scoreboards;
  Scoreboard m_open_copies;
  std::vector<Scoreboard> m_copy_groups;
  float m_bytes_in_flight = 0;
  double m_widened_ready = 0; ///< When the last access that a rewrite has widened is done.
};

} // namespace kb::timing
