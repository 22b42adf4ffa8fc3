#include "timing/traffic.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>
#include <cmath>

namespace kb::timing {

namespace {

constexpr double k_sector = 32;
constexpr std::uint64_t k_granule = 64;
constexpr double k_line = 128;

/// Keeps buffers apart, and what is read apart from what is written.
std::uint64_t space_of(const Request& request) {
  const bool writes = request.instruction.operation == Operation::store;
  return (std::uint64_t{request.base.buffers} * 2 + (writes ? 1 : 0)) * 0x9e3779b97f4a7c15 << 6;
}

std::uint64_t distance(std::uint64_t one, std::uint64_t other) {
  return std::min(one - other, other - one);
}

double sectors_in(std::uint64_t bytes) {
  return (static_cast<std::uint32_t>(bytes) != 0 ? 1 : 0) + (bytes >> 32 != 0 ? 1 : 0);
}

std::uint64_t whole_sectors(std::uint64_t bytes) {
  constexpr std::uint64_t k_low = 0xffffffff;
  return ((bytes & k_low) != 0 ? k_low : 0) | ((bytes & ~k_low) != 0 ? ~k_low : 0);
}

bool is_regular(const Addresses& at) {
  const auto repeats = [&](std::size_t step) { return at[step] - at[0] == at[3 * step] - at[2 * step]; };
  return (repeats(1) && repeats(4)) || std::is_sorted(at.begin(), at.begin() + k_lanes);
}

/// What each of `count` neighbours has to fetch, if each has that part of its data to itself.
double share_among(double count, double own) {
  return (1 + (count - 1) * own) / count;
}

double part_used(double bytes, double sectors) {
  return sectors > 0 ? std::min(bytes / (sectors * k_sector), 1.0) : 1;
}

/// Makes made-up addresses plausible, and aligns all.
void mend_addresses(Request& request, bool is_unknown, ArgumentWords unit_strides) {
  constexpr std::uint64_t k_far = 1 << 20;
  Addresses& at = request.addresses;
  const std::uint64_t bytes = request.instruction.memory.bytes;
  const std::uint64_t first = at[0] / k_granule * k_granule;
  // A stride that is guessed to be 1 may count bytes, and then means one element.
  const bool counts_bytes = (request.base.arguments & unit_strides) != 0 && at[1] - at[0] == 1;
  for (std::size_t lane = 0; lane < k_width; ++lane) {
    if (is_unknown) {
      at[lane] = first + lane * (lane < k_lanes ? bytes : k_far);
    } else {
      at[lane] = (counts_bytes ? at[lane] * bytes : at[lane]) & ~(bytes - 1);
    }
  }
}

} // namespace

/// The granules of one request.
struct Traffic::Spread {
  std::array<std::uint64_t, k_lanes> granules;
  std::array<std::uint64_t, k_lanes> bytes;
  std::size_t count = 0;
  double lines = 0;
  double sectors = 0;
  double useful_bytes = 0;

  explicit Spread(const Request& request) {
    const std::uint64_t own = (std::uint64_t{1} << request.instruction.memory.bytes) - 1;
    std::uint64_t highest = 0;
    for (Mask rest = request.lanes & k_all_lanes; rest != 0; rest &= rest - 1) {
      const std::uint64_t address = request.addresses[std::countr_zero(rest)];
      const std::uint64_t granule = address / k_granule;
      std::size_t place = granule > highest ? 0 : count;
      while (place > 0 && granules[place - 1] != granule) {
        --place;
      }
      if (place == 0) {
        const bool is_far = count == 0 || granule / 2 > highest / 2;
        lines += is_far || std::ranges::count(std::span(granules).first(count), granule ^ 1) == 0 ? 1 : 0;
        granules[count] = granule;
        bytes[count] = 0;
        place = ++count;
        highest = std::max(highest, granule);
      }
      bytes[place - 1] |= own << address % k_granule;
    }
    for (const std::uint64_t used : std::span(bytes).first(count)) {
      sectors += sectors_in(used);
      useful_bytes += std::popcount(used);
    }
  }

  bool is_dense() const { return useful_bytes * 2 > sectors * k_sector || count <= 2; }

  Shape shape(const Request& request) const {
    if (is_dense()) {
      return Shape::dense;
    }
    if (!is_regular(request.addresses)) {
      return Shape::scattered;
    }
    const std::uint64_t stride = distance(request.addresses[0], request.addresses[1]);
    return request.base.arguments != 0 && stride % assumed::k_usual_size == 0 ? Shape::pitched
                                                                              : Shape::strided;
  }
};

/// In sectors, if the warp were alone.
struct Traffic::Misses {
  double l1 = 0;
  double l2 = 0;
  double new_bytes = 0;
};

/// The part of its misses that is left to a warp, when other warps and blocks want the same.
struct Traffic::Shares {
  double in_block = 1;
  double in_grid = 1;
  double of_bytes = 1; ///< To lie in one granule with a neighbour's does not make a byte shared.
  bool is_common = false;
};

Traffic::Traffic(const Setting& setting, const Machine& machine, const std::array<bool, 3>& reads_block)
    : m_setting(setting), m_board(machine.board),
      m_dram_sector(k_sector * m_board.multiprocessors * m_board.megahertz /
                    (1000 * m_board.gigabytes_a_second * measured::k_dram_efficiency)),
      m_l2_bytes(m_board.l2_bytes() * assumed::k_l2_share) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // Blocks along an axis that the kernel never asks about would all do the same, so nobody launches them.
    const double guess = reads_block[axis] ? assumed::k_sharing_blocks : 1;
    m_sharing_blocks[axis] = setting.is_grid_known ? static_cast<double>(setting.grid[axis]) : guess;
  }
}

Outcome Traffic::serve(const Request& request) {
  const sass::Memory& memory = request.instruction.memory;
  switch (memory.space) {
  case Space::shared:
    return serve_shared(request);
  case Space::local:
    return serve_local(request);
  case Space::constant: {
    const double cycles = assumed::k_constant_address * count_addresses(request.addresses, request.lanes);
    return {.cost = {.l1 = cycles}, .ideal = {.l1 = 1}, .latency = measured::k_constant_latency + cycles};
  }
  case Space::texture: {
    const Cost cost = {.l1 = assumed::k_texture_fetch, .l2 = memory.bytes * measured::k_l2_read};
    return {.cost = cost, .ideal = cost, .latency = measured::k_l2_latency};
  }
  default:
    // A generic address that comes from no pointer is one in shared memory.
    const bool is_shared =
        memory.space == Space::generic && request.base.buffers == 0 && !request.base.is(k_loaded);
    Outcome outcome = is_shared ? serve_shared(request) : serve_global(request);
    outcome.cost.l1 += memory.space == Space::generic ? assumed::k_generic_access : 0;
    outcome.ideal.l1 += memory.space == Space::generic ? assumed::k_generic_access : 0;
    return outcome;
  }
}

void Traffic::settle_shape(Outcome& outcome) const {
  if (outcome.shape != Shape::strided || outcome.stride > k_granule) {
    return;
  }
  const auto granule = m_granules.find(outcome.granule);
  if (granule != m_granules.end() && std::popcount(granule->second.bytes) > k_sector) {
    outcome.shape = Shape::piecemeal;
    outcome.ideal.dram = outcome.cost.dram;
  }
}

Outcome Traffic::serve_shared(const Request& request) const {
  const Instruction& instruction = request.instruction;
  BankUse use = use_of_banks(request.addresses, request.lanes, instruction.memory);
  const bool is_atomic = instruction.is_atomic();
  // An atomic with no source counts the lanes at each address in one step.
  if (is_atomic && instruction.sources[0].kind != Operand::Kind::none) {
    const bool retries = instruction.atomic == sass::Atomic::compare;
    use.cycles = retries ? measured::k_shared_retry *
                               std::max(use.cycles, most_at_one_address(request.addresses, request.lanes))
                         : most_in_one_bank(request.addresses, request.lanes);
  }
  use.cycles = request.base.is(k_unbounded) && !is_atomic ? use.least : use.cycles;
  return {.cost = {.l1 = use.cycles},
          .ideal = {.l1 = use.least},
          .latency = measured::k_shared_latency + use.cycles};
}

// The lanes' words are interleaved, so that one offset is one line.
Outcome Traffic::serve_local(const Request& request) {
  const double words = std::max(request.instruction.memory.bytes / 4, 1);
  const double offsets = count_addresses(request.addresses, request.lanes);
  const double sectors =
      words * std::min<double>(4 * offsets, std::max(std::popcount(request.lanes & k_all_lanes), 4));
  Outcome outcome = {.cost = {.l1 = words * offsets}, .latency = measured::k_l1_latency + offsets};
  Granule& slot = m_granules[~request.addresses[0]];
  const double since = (m_inflow - slot.inflow) * k_granule * m_setting.resident_warps;
  const bool is_gone = slot.bytes != 0 && since > assumed::k_l1_bytes;
  if (request.instruction.operation == Operation::store) {
    outcome.cost.l2 = sectors * measured::k_l2_write * assumed::k_local_write_share;
  } else if (is_gone) {
    outcome.cost.l2 = sectors * measured::k_l2_read;
    outcome.latency = measured::k_l2_latency;
  }
  m_inflow += slot.bytes == 0 || is_gone ? sectors / 2 : 0;
  slot = {1, m_inflow};
  return outcome;
}

Traffic::Misses Traffic::look_up(const Request& request, const Spread& spread, std::uint64_t space) {
  Misses misses;
  for (std::size_t place = 0; place < spread.count; ++place) {
    Granule& granule = m_granules[spread.granules[place] + space];
    const std::uint64_t bytes = spread.bytes[place];
    const double new_bytes = std::popcount(bytes & ~granule.bytes);
    const double since = (m_inflow - granule.inflow) * k_granule * m_setting.resident_warps;
    if (granule.bytes != 0 && new_bytes > 0 && granule.pass != request.pass) {
      // A loop walks along it. This pass stands for later ones, of which some start a new granule.
      misses.l1 += new_bytes / k_sector;
      misses.l2 += new_bytes / k_sector;
    } else if (granule.bytes == 0 || since > assumed::k_l1_bytes) {
      misses.l1 += sectors_in(bytes);
      misses.l2 += granule.bytes == 0 || since * m_board.multiprocessors > m_l2_bytes ? 2 : 0;
    } else {
      misses.l1 += sectors_in(bytes & ~whole_sectors(granule.bytes));
    }
    misses.new_bytes += new_bytes;
    granule.bytes |= bytes;
    granule.inflow = m_inflow;
    granule.pass = new_bytes == std::popcount(granule.bytes) ? request.pass : granule.pass;
  }
  return misses;
}

Traffic::Shares Traffic::shares_of(const Request& request, std::uint64_t space) const {
  const Addresses& at = request.addresses;
  const auto was_used = [&](std::uint64_t address) {
    const auto granule = m_granules.find(address / k_granule + space);
    return granule != m_granules.end() && has(granule->second.bytes, address % k_granule);
  };
  // A neighbour has the same if it is no step away, or if this warp has been one step further, as in a
  // stencil.
  const auto own_bytes = [&](Probe near, Probe far) {
    if (at[near] == at[0] || at[far] == at[0]) {
      return at[near] == at[far] ? 0.0 : assumed::k_own_part_in_group;
    }
    return was_used(at[near]) || was_used(2 * at[0] - at[near]) ? 0.0 : 1.0;
  };
  Shares shares;
  const auto add = [&](double& share, double count, Probe near, Probe far) {
    if (count > 1) {
      const double own = own_bytes(near, far);
      const double step =
          at[near] == at[0] ? 1 : std::min(static_cast<double>(distance(at[near], at[0])) / k_granule, 1.0);
      share *= share_among(count, own * step);
      shares.of_bytes *= share_among(count, own);
    }
  };
  add(shares.in_block, static_cast<double>(m_setting.warps()), k_next_warp, k_far_warp);
  add(shares.in_grid, m_sharing_blocks[0], k_next_x, k_far_block);
  add(shares.in_grid, m_sharing_blocks[1], k_next_y, k_next_y);
  add(shares.in_grid, m_sharing_blocks[2], k_next_z, k_next_z);
  const double blocks = m_sharing_blocks[0] * m_sharing_blocks[1] * m_sharing_blocks[2];
  shares.is_common = blocks > 2 && shares.in_grid * blocks < 1.5;
  return shares;
}

/// The bytes over which the same instruction of all warps is spread.
double Traffic::extent_of(const Request& request, Shape shape) const {
  const Addresses& at = request.addresses;
  const auto [least, most] = std::ranges::minmax(at);
  auto extent = static_cast<double>(most - least);
  for (std::size_t axis = 0; axis < 3 && shape != Shape::scattered && !request.base.is(k_loaded); ++axis) {
    extent += static_cast<double>(distance(at[k_next_x + axis], at[0])) * (m_sharing_blocks[axis] - 1);
  }
  return extent;
}

Outcome Traffic::serve_atomic(const Request& request, const Spread& spread) const {
  const Shape shape = spread.shape(request);
  const double extent = extent_of(request, shape);
  const double ways = most_at_one_address(request.addresses, request.lanes);
  const double turns = std::max(spread.sectors, ways);
  const bool retries = request.instruction.atomic == sass::Atomic::compare;
  const bool is_met = ways > 1 || extent < k_line;
  const double attempts = retries && is_met ? static_cast<double>(k_lanes) : 1;
  const double in_turn =
      turns * attempts * measured::k_atomic_turn * m_board.multiprocessors / std::max(extent / k_line, 1.0);
  Outcome outcome = {
      .cost = {.l1 = spread.lines, .l2 = turns * attempts * measured::k_l2_atomic},
      .ideal = {.l1 = 1, .l2 = std::ceil(spread.useful_bytes / k_sector) * measured::k_l2_atomic},
      .latency = measured::k_l2_latency,
      .shape = shape};
  outcome.cost.stall = std::max(in_turn - outcome.cost.l2, 0.0);
  return outcome;
}

/// Lanes that pick their places share a table, and its size says where it lies.
Traffic::Shares Traffic::shares_of_table(const Request& request, Shape shape) const {
  const double table = extent_of(request, shape);
  const bool fits_l1 = table < assumed::k_l1_bytes;
  const double from_dram = table < m_l2_bytes ? 0 : 1;
  return {.in_block = fits_l1 ? 0.0 : 1.0,
          .in_grid = from_dram,
          .of_bytes = shape == Shape::scattered ? 0 : from_dram,
          .is_common = fits_l1};
}

/// Of a load or a store, in the caches.
Outcome Traffic::serve_plain(const Request& request, const Spread& spread, const Misses& misses,
                             const Shares& shares) {
  const sass::Memory& memory = request.instruction.memory;
  const bool stores = request.instruction.operation == Operation::store;
  const double banks =
      spread.count <= 2 ? 1 : use_of_banks(request.addresses, request.lanes, memory.bytes).cycles;
  Outcome outcome = {.cost = {.l1 = std::max(banks, spread.lines / measured::k_l1_lines_a_cycle)},
                     .ideal = {.l1 = std::ceil(spread.useful_bytes / k_line)}};

  const double share_of_blocks =
      shares.is_common ? static_cast<double>(m_setting.warps()) / m_setting.resident_warps : 1;
  const double fetched = misses.l1 * shares.in_block * share_of_blocks;
  const double sectors = stores || memory.strong ? spread.sectors : fetched;
  const double cycles = sectors * (stores ? measured::k_l2_write : measured::k_l2_read);
  // A line of which one sector is wanted takes as long as two.
  outcome.cost.l2 = cycles * (spread.lines > 1 ? std::max(2 * spread.lines / spread.sectors, 1.0) : 1);
  const double used =
      stores ? part_used(spread.useful_bytes, spread.sectors) : part_used(misses.new_bytes, misses.l1);
  outcome.ideal.l2 = cycles * (spread.is_dense() ? 1 : used);
  m_inflow += stores ? 0 : fetched / 2;

  outcome.latency = outcome.cost.l1;
  if (!m_setting.is_warm && misses.l2 > 0 && shares.in_grid > assumed::k_own_part_in_group) {
    outcome.latency += measured::k_dram_latency;
  } else if (memory.strong || (misses.l1 > 0 && !shares.is_common)) {
    outcome.latency += measured::k_l2_latency;
  } else {
    outcome.latency += measured::k_l1_latency;
  }
  return outcome;
}

Outcome Traffic::serve_global(Request request) {
  const Operation operation = request.instruction.operation;
  const Addresses& at = request.addresses;
  const bool is_unknown = request.base.is(k_unbounded) && !is_regular(at);
  mend_addresses(request, is_unknown, m_setting.ones);
  const Spread spread(request);
  const std::uint64_t space = space_of(request);
  const Shape shape = is_unknown ? Shape::unknown : spread.shape(request);
  const bool uses_table = shape == Shape::scattered || (request.base.is(k_loaded) && !is_regular(at));
  const Shares shares = uses_table ? shares_of_table(request, shape) : shares_of(request, space);
  Misses misses = look_up(request, spread, space);
  const std::uint64_t stride = distance(at[0], at[1]);
  // Where the next warp goes on from this one's end, the two share the granule there.
  if (const std::uint64_t span = distance(at[k_next_warp], at[0]);
      span >= k_granule && span == k_lanes * stride && misses.new_bytes > 0) {
    misses.l2 =
        std::min(misses.l2, misses.new_bytes / spread.useful_bytes * static_cast<double>(span) / k_sector);
  }

  const bool is_atomic = request.instruction.is_atomic();
  Outcome outcome = is_atomic ? serve_atomic(request, spread) : serve_plain(request, spread, misses, shares);
  const double from_dram = m_setting.is_warm ? 0 : misses.l2 * shares.in_block * shares.in_grid;
  outcome.cost.dram = from_dram * m_dram_sector * (is_atomic ? 2 : 1);
  outcome.ideal.dram = outcome.cost.dram * (spread.is_dense() ? 1 : part_used(misses.new_bytes, misses.l2));
  (is_atomic || operation == Operation::store ? outcome.bytes_out : outcome.bytes_in) =
      misses.new_bytes * shares.of_bytes;
  outcome.shape = shape;
  outcome.stride = stride;
  outcome.granule = spread.granules[0] + space;
  outcome.is_common = shares.is_common;
  return outcome;
}

} // namespace kb::timing
