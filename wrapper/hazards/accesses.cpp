#include "hazards/accesses.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kb::hazards {
namespace {

using Shape = Access::Shape;
using Source = Access::Source;

// Cycles for a sector. The first is an H200's memory; slower memory is weighed the same, since the data may
// as well be in the second cache, where it would hide less.
constexpr double k_dram_sector = 2;
constexpr double k_l2_read_sector = 0.6;
constexpr double k_l2_write_sector = 1;
constexpr double k_least_uncached_sectors = 4; ///< All multiprocessors queue for a word that they all read.

// These are fitted to the timed edits.

constexpr double k_contended_atomic = 400; ///< The whole GPU takes turns at one line.
constexpr double k_scattered_atomic = 2;   ///< For each lane.
constexpr double k_shared_atomic_pass = 2;
constexpr double k_swap_passes = 4; ///< A compare-and-swap of shared memory, in passes of other atomics.

constexpr double k_local_store_l2 = 2; ///< For each word: stores are written through.
constexpr double k_texture_fetch = 8;  ///< Four lanes a cycle.

constexpr std::uint32_t k_cached_table = 64 << 10;   ///< A table of this many bytes stays in the first cache.
constexpr std::uint32_t k_scattered_table = 1 << 20; ///< Lanes seldom share a sector of a table this large.
constexpr std::uint32_t k_largest_record = 32;       ///< Two of the widest accesses.

constexpr int k_parameter_bank = 0;
constexpr int k_user_bank = 3; ///< __constant__

std::uint32_t width_of(const Site& site) {
  return std::max<std::uint32_t>(site.instruction->memory.bytes, 1);
}

/// Of lanes that lie side by side.
Footprint dense_footprint(double bytes) {
  return {k_lanes, bytes, std::ceil(bytes / k_sector_bytes), std::ceil(bytes / k_line_bytes), 0, 1};
}

/// How many values an index with these bits has.
double values_of(std::uint32_t bits) {
  return std::ldexp(1.0, std::popcount(bits));
}

/// The sites that use global memory next to each other: the fields of a record, the points of a stencil.
struct Neighbours {
  std::span<Site* const> sites; ///< By address.
  std::uint32_t extent = 0;     ///< From a lane's first byte to its last.
  std::uint32_t used = 0;       ///< How many of those it uses.
};

class AccessWeigher {
public:
  explicit AccessWeigher(Profile& profile) : m_profile(profile), m_lanes(profile.traced.lanes) {}

  void weigh() {
    const auto uses_memory = [](const Site& site) { return !site.is_in(Space::none); };
    m_profile.accesses.reserve(static_cast<std::size_t>(std::ranges::count_if(m_profile.sites, uses_memory)));
    m_profile.memory_sites.reserve(m_profile.accesses.capacity());
    std::vector<Site*> ordinary;
    for (Site& site : m_profile.sites) {
      if (uses_memory(site) && !reads_parameter(site)) {
        site.access = &m_profile.accesses.emplace_back();
        describe(site);
        if (!site.is_atomic() && site.inputs->address.is_regular() &&
            (site.uses_global_memory() || site.is_in(Space::shared))) {
          ordinary.push_back(&site);
        }
      }
    }
    weigh_by_neighbours(ordinary);
    find_waits();
    for (Site& site : m_profile.sites) {
      if (site.access) {
        site.cost += site.access->cost * site.runs;
        m_profile.memory_sites.emplace_back(site);
      }
    }
  }

private:
  /// A constant at a fixed place is as good as a register. The compiler's own tables are for jumps and calls.
  static bool reads_parameter(const Site& site) {
    const Value& address = site.inputs->address;
    const bool is_users =
        site.instruction->memory.bank == k_parameter_bank || site.instruction->memory.bank == k_user_bank;
    return site.is_in(Space::constant) && (!is_users || (address.is_uniform() && address.loop_depth == 0));
  }

  const Footprint& footprint(std::uint16_t pattern, std::uint32_t width) {
    const auto [entry, is_new] = m_footprints.try_emplace({pattern, width});
    if (is_new) {
      entry->second = footprint_of(m_lanes.patterns.from_zero(pattern), width);
    }
    return entry->second;
  }

  Source source_of(const Site& site) const {
    const Value& address = site.inputs->address;
    if (site.access->is_invariant ||
        (address.kind == Value::Kind::data && address.data_bits < k_cached_table &&
         (address.origins & sass::k_from_block) == 0)) {
      return Source::first_cache;
    }
    if (!address.is_regular() || m_profile.function != 0) {
      return address.kind == Value::Kind::data && address.pattern == 0 && address.data_bits < k_cached_table
                 ? Source::first_cache
                 : Source::memory;
    }
    const sass::Origins blocks = m_lanes.indices_read & sass::k_from_block;
    const sass::Origins own = address.origins & sass::k_from_block;
    if (own == blocks) {
      return address.pattern != 0 ? Source::memory : Source::first_cache;
    }
    return own == 0 || address.pattern == 0 ? Source::first_cache : Source::second_cache;
  }

  void describe(Site& site) {
    Access& access = *site.access;
    const Value& address = site.inputs->address;
    const int depth = m_profile.traced.flow().depth_of(site.at);
    access.is_invariant = address.kind != Value::Kind::unknown && address.loop_depth < depth &&
                          site.instruction->memory.bytes != 0;
    access.source = source_of(site);
    access.footprint = address.is_regular() ? footprint(address.pattern, width_of(site))
                                            : dense_footprint(k_lanes * width_of(site));
    if (site.is_atomic()) {
      site.is_in(Space::shared) ? weigh_shared_atomic(site) : weigh_global_atomic(site);
    } else if (site.is_in(Space::shared)) {
      weigh_shared(site);
    } else if (site.is_in(Space::local)) {
      weigh_local(site);
    } else if (site.is_in(Space::constant)) {
      const double words = std::ceil(width_of(site) / 4.0);
      access.ideal = {.l1 = words}; // As from shared memory.
      access.cost =
          access.ideal * (k_constant_address * std::max(distinct_addresses(site) * site.busy_lanes, 1.0));
    } else if (site.is_in(Space::texture)) {
      access.cost = access.ideal = {.l1 = k_texture_fetch};
    } else if (!address.is_regular()) {
      weigh_irregular(site);
    }
  }

  /// Data is taken to spread evenly over what its bits allow. An index that cannot be told counts as one.
  double distinct_addresses(const Site& site) const {
    const Value& address = site.inputs->address;
    if (address.kind != Value::Kind::data) {
      return address.is_regular() ? site.access->footprint.addresses : 1;
    }
    const double values = values_of(address.data_bits);
    return values * (1 - std::pow(1 - 1 / values, k_lanes));
  }

  void weigh_shared(const Site& site) {
    constexpr std::uint32_t k_bank_bits = 0x7c;
    constexpr std::uint32_t k_matrix_row = 16;
    Access& access = *site.access;
    const Value& address = site.inputs->address;
    // With LDSM each of the first lanes names one row of a matrix.
    const bool moves_matrices = is_named(*site.instruction, "LDSM") || is_named(*site.instruction, "STSM");
    const double bytes = moves_matrices ? k_lanes * width_of(site) : access.footprint.bytes;
    access.cost = access.ideal = {.l1 = std::ceil(bytes / k_line_bytes)};
    const bool banks_are_known =
        address.kind != Value::Kind::unknown && !address.pitched && (address.data_bits & k_bank_bits) == 0;
    if (banks_are_known && address.pattern != 0) {
      const std::uint32_t width = moves_matrices ? k_matrix_row : width_of(site);
      const std::size_t lanes = moves_matrices ? 2 * width_of(site) : sass::k_warp_size;
      const auto [entry, is_new] = m_replays.try_emplace({address.pattern, width << 8 | lanes});
      if (is_new) {
        entry->second = bank_replays(m_lanes.patterns.from_zero(address.pattern), width, lanes);
      }
      access.cost.l1 += entry->second * site.busy_lanes;
    }
  }

  void weigh_local(const Site& site) const {
    // Local memory interleaves the lanes, so it is dense only if they all use one index.
    constexpr double k_most_local_lines = 8;
    const double words =
        std::ceil(width_of(site) / 4.0) * std::min(distinct_addresses(site), k_most_local_lines);
    site.access->cost = {.l1 = words, .l2 = site.is(Operation::store) ? words * k_local_store_l2 : 0};
  }

  void weigh_shared_atomic(const Site& site) const {
    Access& access = *site.access;
    const bool is_told = site.inputs->address.kind != Value::Kind::unknown;
    const double passes = is_told ? std::max(k_lanes * site.busy_lanes / distinct_addresses(site), 1.0) : 1;
    const bool swaps = site.instruction->atomic == sass::Atomic::compare;
    // The hardware adds up a warp's increments itself.
    const bool only_counts = site.instruction->sources[0].kind == sass::Operand::Kind::none;
    access.ideal = {.l1 = k_shared_atomic_pass};
    access.cost = access.ideal * ((only_counts ? 1 : passes) * (swaps ? k_swap_passes : 1));
  }

  void weigh_global_atomic(const Site& site) const {
    Access& access = *site.access;
    const Value& address = site.inputs->address;
    const Footprint& own = access.footprint;
    const double lanes = std::max(k_lanes * site.busy_lanes, 1.0);
    const double ideal_sectors = std::ceil(lanes * width_of(site) / k_sector_bytes);
    access.cost = access.ideal = {.l1 = 1, .l2 = 2 * ideal_sectors * k_l2_write_sector};
    if (m_profile.is_in_loop(site, Trips::Kind::retry)) {
      access.cost.waiting = k_wait_for_memory;
    }
    if (address.kind == Value::Kind::unknown || site.is_optional) {
      return;
    }
    // The second cache does one operation at a time for each sector, and for each lane at one address.
    const double operations = address.is_regular() ? std::min(own.sectors * own.most_alike, lanes) : lanes;
    const bool is_small_table =
        address.kind == Value::Kind::data && address.data_bits < k_cached_table && address.pattern == 0;
    const bool is_each_blocks =
        !is_small_table &&
        (!address.is_regular() || (address.origins & (sass::k_from_block | sass::k_from_memory)) != 0);
    if (is_each_blocks || m_profile.function != 0) {
      access.ideal.dram = access.source == Source::memory ? 2 * ideal_sectors * k_dram_sector : 0;
      access.cost.dram = access.ideal.dram;
      access.cost.l2 = std::max(operations * k_scattered_atomic, access.ideal.l2);
      return;
    }
    const double warps =
        (address.origins & sass::k_from_thread) != 0 && address.pattern != 0 ? k_warps_a_block : 1;
    const double passes = address.loop_depth > 0 ? k_warps_a_block : 1;
    const double lines =
        is_small_table ? std::ceil((address.data_bits + 1.0) / k_line_bytes) : own.lines * warps * passes;
    access.cost.l2 += operations * std::max(k_contended_atomic / lines, k_scattered_atomic);
  }

  /// `own` is what the access touches. `fetched` is its part of the sectors that it and its neighbours touch.
  static Cost global_cost(const Site& site, const Footprint& own, double fetched) {
    const Source source = site.access->source;
    Cost cost = {.l1 = own.lines + (site.is_in(Space::generic) ? k_generic_access.l1 : 0)};
    if (site.is(Operation::store)) {
      cost.l2 = own.sectors * k_l2_write_sector;
    } else if (site.instruction->memory.strong && source == Source::first_cache) {
      cost.l2 = std::max(own.sectors, k_least_uncached_sectors);
    } else if (source != Source::first_cache) {
      cost.l2 = fetched * k_l2_read_sector;
    }
    cost.dram = source == Source::memory ? fetched * k_dram_sector : 0;
    return cost;
  }

  void weigh_irregular(const Site& site) const {
    Access& access = *site.access;
    const Value& address = site.inputs->address;
    access.cost = access.ideal = global_cost(site, access.footprint, access.footprint.sectors);
    // An index that is just loaded may well be in order. One that is masked down to a large table is a hash.
    const bool is_masked = address.data_bits >> 31 == 0 && !address.pitched;
    if (address.kind == Value::Kind::data && address.data_bits >= k_scattered_table && is_masked) {
      access.shape = Shape::scattered;
      access.cost = global_cost(site, {.sectors = k_lanes, .lines = k_lanes}, k_lanes);
    }
  }

  void weigh_by_neighbours(std::vector<Site*>& sites) {
    const auto stream = [](const Site* site) {
      return std::tuple(site->loop, site->instruction->memory.space, site->instruction->operation,
                        site->inputs->address.pattern);
    };
    std::ranges::sort(sites, {}, [&](const Site* site) {
      return std::tuple(stream(site), site->inputs->address.base, site->at);
    });
    for (std::size_t first = 0, end = 0; first < sites.size(); first = end) {
      const std::uint32_t start = sites[first]->inputs->address.base;
      Neighbours neighbours;
      for (end = first; end < sites.size() && stream(sites[end]) == stream(sites[first]); ++end) {
        const std::uint32_t offset = sites[end]->inputs->address.base - start;
        if (offset >= neighbours.extent + k_sector_bytes) {
          break;
        }
        const std::uint32_t reach = std::max(offset + width_of(*sites[end]), neighbours.extent);
        neighbours.used += reach - std::max(offset, neighbours.extent);
        neighbours.extent = reach;
        sites[end]->access->is_repeat = end > first && repeats(*sites[end - 1], *sites[end]);
      }
      neighbours.sites = std::span(sites).subspan(first, end - first);
      if (sites[first]->uses_global_memory()) {
        weigh_global(neighbours);
      }
    }
  }

  bool repeats(const Site& earlier, const Site& later) {
    const sass::Flow& flow = m_profile.traced.flow();
    if (earlier.inputs->address.base != later.inputs->address.base ||
        flow.block_of[earlier.at] != flow.block_of[later.at] || earlier.instruction->guarded() ||
        later.instruction->guarded()) {
      return false;
    }
    if (m_barriers_before.empty()) {
      Index barriers = 0;
      for (const Instruction& instruction : m_profile.traced.function.instructions) {
        m_barriers_before.push_back(barriers);
        barriers += instruction.category == Category::barrier ? 1 : 0;
      }
    }
    return m_barriers_before[earlier.at] == m_barriers_before[later.at];
  }

  static Shape shape_of(const Site& site, const Footprint& together, double useful_bytes) {
    const Footprint& own = site.access->footprint;
    if (own.sectors <= std::ceil(own.bytes / k_sector_bytes) &&
        own.lines <= 2 * std::ceil(own.bytes / k_line_bytes)) {
      return Shape::dense;
    }
    if (site.inputs->address.pitched) {
      return Shape::pitched;
    }
    const bool uses_most = 2 * useful_bytes > together.sectors * k_sector_bytes;
    return uses_most && own.stride <= k_largest_record ? Shape::piecemeal : Shape::strided;
  }

  void weigh_global(const Neighbours& neighbours) {
    const Value& address = neighbours.sites.front()->inputs->address;
    const Footprint together = footprint(address.pattern, neighbours.extent);
    const double useful_bytes = std::min(together.bytes, together.addresses * neighbours.used);
    // What they fetch is shared among them by how often each runs, so that a cold one takes none of it.
    double all_runs = 0;
    double most_runs = 0;
    for (const Site* site : neighbours.sites) {
      all_runs += site->runs;
      most_runs = std::max(most_runs, site->runs);
    }
    const double count = most_runs > 0 ? all_runs / most_runs : 1;
    for (const Site* site : neighbours.sites) {
      Access& access = *site->access;
      access.shape = shape_of(*site, together, useful_bytes);
      const double useful_sectors = std::ceil(useful_bytes / k_sector_bytes) / count;
      access.ideal = global_cost(*site, dense_footprint(access.footprint.bytes), useful_sectors);
      const Cost in_full = global_cost(*site, access.footprint, together.sectors / count);
      access.cost = access.ideal + excess(in_full, access.ideal) * site->busy_lanes;
    }
  }

  /// Loads from memory overlap until an instruction needs one of them. Then the warp waits once for them all.
  void find_waits() {
    const Site* first = nullptr;
    double bytes = 0;
    const auto is_awaited = [&](const Value& value) {
      const Site* writer = m_profile.writer_of(value);
      return writer && writer->at >= first->at && comes_from_memory(*writer);
    };
    for (const Site& site : m_profile.sites) {
      if (first && (std::ranges::any_of(site.inputs->sources, is_awaited) || site.loop != first->loop)) {
        first->access->batch_bytes = bytes;
        first->access->cost.waiting = first->access->ideal.waiting = k_wait_for_memory;
        first = nullptr;
      }
      if (comes_from_memory(site)) {
        bytes = (first ? bytes : 0) + width_of(site);
        first = first ? first : &site;
      }
    }
  }

  static bool comes_from_memory(const Site& site) {
    return site.is(Operation::load) && site.uses_global_memory() && site.access->source == Source::memory &&
           site.inputs->address.kind != Value::Kind::unknown && !site.access->is_repeat;
  }

  Profile& m_profile;
  const sass::Lanes& m_lanes;
  std::map<std::pair<std::uint16_t, std::uint32_t>, Footprint> m_footprints;
  std::map<std::pair<std::uint16_t, std::size_t>, int> m_replays;
  std::vector<Index> m_barriers_before; ///< For each instruction; filled when first needed.
};

} // namespace

void weigh_accesses(Profile& profile) {
  AccessWeigher(profile).weigh();
}

} // namespace kb::hazards
