#include "timing/banks.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

constexpr unsigned k_banks = 32;

struct Conflict {
  unsigned ways = 0;
  unsigned elements = 0;
};

/// Lanes that want the same element share one read.
Conflict conflict_among(const Addresses& addresses, Mask lanes, unsigned width) {
  const int shift = std::countr_zero(width);
  std::array<Mask, k_banks> served{}; // For each group of banks, one lane for each element.
  std::array<std::uint8_t, k_banks> ways{};
  Conflict conflict;
  std::uint64_t highest = 0;
  for (Mask rest = lanes; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    const std::uint64_t element = addresses[lane] >> shift;
    const std::size_t group = element & ((k_bank_row >> shift) - 1);
    // Addresses mostly rise from lane to lane, and then there is no need to search.
    Mask earlier = element > highest ? 0 : served[group];
    highest = std::max(highest, element);
    while (earlier != 0 && addresses[std::countr_zero(earlier)] >> shift != element) {
      earlier &= earlier - 1;
    }
    if (earlier == 0) {
      served[group] |= Mask{1} << lane;
      conflict.ways = std::max<unsigned>(conflict.ways, ++ways[group]);
      conflict.elements += 1;
    }
  }
  return conflict;
}

Mask lanes_at(const Addresses& addresses, Mask lanes, std::uint64_t address) {
  Mask found = 0;
  for (std::size_t lane = 0; lane < k_lanes; ++lane) {
    found |= Mask{addresses[lane] == address} << lane;
  }
  return found & lanes;
}

/// Calls `visit` with the lanes of each address.
template <class Visit>
void for_each_address(const Addresses& addresses, Mask lanes, const Visit& visit) {
  for (Mask rest = lanes & k_all_lanes; rest != 0;) {
    const Mask alike = lanes_at(addresses, rest, addresses[std::countr_zero(rest)]);
    visit(alike);
    rest &= ~alike;
  }
}

} // namespace

BankUse use_of_banks(const Addresses& addresses, Mask lanes, unsigned bytes) {
  const unsigned width = std::max(bytes, 4U);
  const Conflict whole = conflict_among(addresses, lanes & k_all_lanes, width);
  // Wide accesses are served a half or a quarter of the warp at a time, but two such parts go together if
  // they want the same few elements.
  const unsigned together = k_bank_row / width;
  const double least_parts = std::max(width / 8, 1U);
  if (width == 4 || whole.elements <= k_lanes / 2) {
    const unsigned rows = (whole.elements + together - 1) / together;
    return {std::max<double>(whole.ways, least_parts), std::max<double>(rows, least_parts)};
  }
  BankUse use;
  for (unsigned first = 0; first < k_lanes; first += together) {
    const unsigned ways = conflict_among(addresses, lanes & ((Mask{1} << together) - 1) << first, width).ways;
    use.cycles += ways;
    use.least += std::min(ways, 1U);
  }
  return use;
}

BankUse use_of_banks(const Addresses& addresses, Mask lanes, const sass::Memory& memory) {
  return memory.is_matrix ? use_of_banks(addresses, (Mask{1} << 2 * memory.bytes) - 1, 16)
                          : use_of_banks(addresses, lanes, memory.bytes);
}

double most_in_one_bank(const Addresses& addresses, Mask lanes) {
  std::array<int, k_banks> counts{};
  for (std::size_t lane = 0; lane < k_lanes; ++lane) {
    counts[addresses[lane] / 4 % k_banks] += has(lanes, lane) ? 1 : 0;
  }
  return std::ranges::max(counts);
}

double most_at_one_address(const Addresses& addresses, Mask lanes) {
  int most = 0;
  for_each_address(addresses, lanes, [&](Mask alike) { most = std::max(most, std::popcount(alike)); });
  return most;
}

double count_addresses(const Addresses& addresses, Mask lanes) {
  int count = 0;
  for_each_address(addresses, lanes, [&](Mask) { ++count; });
  return count;
}

} // namespace kb::timing
