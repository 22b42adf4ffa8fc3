#pragma once

#include "timing/value.hpp"

// Shared memory and the first cache have 32 banks, each of which gives one word in a cycle.

namespace kb::timing {

struct BankUse {
  double cycles = 0;
  double least = 0; ///< If no two different words were in one bank.
};

/// Of loads or stores of `bytes` for each of those lanes.
BankUse use_of_banks(const Addresses& addresses, Mask lanes, unsigned bytes);
/// The same for an access to shared memory, which may move a matrix.
BankUse use_of_banks(const Addresses& addresses, Mask lanes, const sass::Memory& memory);

/// The most lanes whose addresses are in one bank, as atomics serve them one after another.
double most_in_one_bank(const Addresses& addresses, Mask lanes);
double most_at_one_address(const Addresses& addresses, Mask lanes);
double count_addresses(const Addresses& addresses, Mask lanes);

} // namespace kb::timing
