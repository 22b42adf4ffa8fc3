#pragma once

#include "timing/banks.hpp"
#include "timing/cost.hpp"
#include "timing/setting.hpp"

#include <memory_resource>
#include <unordered_map>

// What one warp's accesses ask of the caches and of memory.

namespace kb::timing {

/// How the lanes' addresses in global memory lie.
enum class Shape : std::uint8_t {
  unknown,   ///< They were loaded.
  dense,     ///< Side by side, or the same.
  piecemeal, ///< Each lane takes one small record in several accesses.
  strided,
  pitched,   ///< A guessed distance apart.
  scattered, ///< By a hash or a wrap.
};

/// One run of an instruction that uses memory.
struct Request {
  const Instruction& instruction;
  Addresses addresses;
  Mask lanes = 0;
  Value base;             ///< For its origins and its buffer.
  std::uint32_t pass = 0; ///< A number for this pass of the innermost loop.
};

struct Outcome {
  Cost cost;
  Cost ideal; ///< If the lanes lay side by side.
  double latency = 0;
  double bytes_in = 0; ///< The warp's share of the bytes that the whole grid reads, each counted once.
  double bytes_out = 0;
  Shape shape = Shape::unknown;
  std::uint64_t stride = 0;
  std::uint64_t granule = 0; ///< The first one's key.
  bool is_common = false;    ///< All blocks want the same.
};

class Traffic {
public:
  Traffic(const Setting& setting, const Machine& machine, const std::array<bool, 3>& reads_block);

  Outcome serve(const Request& request);

  /// Once the warp is done: a small stride is piecemeal if other accesses have used what lies between.
  void settle_shape(Outcome& outcome) const;

  /// How much has come into the caches, in granules. Data that came long before is gone.
  double inflow() const { return m_inflow; }
  void skip_inflow(double granules) { m_inflow += granules; }

private:
  /// Memory is read 64 bytes at a time.
  struct Granule {
    std::uint64_t bytes = 0; ///< A bit for each that has been used.
    double inflow = 0;       ///< When that last happened.
    std::uint32_t pass = 0;
  };
  struct Spread;
  struct Misses;
  struct Shares;

  Outcome serve_shared(const Request& request) const;
  Outcome serve_local(const Request& request);
  Outcome serve_global(Request request);
  Outcome serve_plain(const Request& request, const Spread& spread, const Misses& misses,
                      const Shares& shares);
  Shares shares_of_table(const Request& request, Shape shape) const;
  Outcome serve_atomic(const Request& request, const Spread& spread) const;
  Misses look_up(const Request& request, const Spread& spread, std::uint64_t space);
  Shares shares_of(const Request& request, std::uint64_t space) const;
  double extent_of(const Request& request, Shape shape) const;

  const Setting& m_setting;
  const Board& m_board;
  double m_dram_sector; ///< In cycles.
  double m_l2_bytes;
  std::array<double, 3> m_sharing_blocks{};
  std::pmr::monotonic_buffer_resource m_arena;
  std::pmr::unordered_map<std::uint64_t, Granule> m_granules{&m_arena};
  double m_inflow = 0;
};

} // namespace kb::timing
