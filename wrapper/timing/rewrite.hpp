#pragma once

#include "timing/value.hpp"

#include <map>
#include <optional>

// Edits that the model pretends were made to a kernel, to see what a cure would gain before it is offered.

namespace kb::timing {

/// Another layout for the array that lies from `first` to `end` in shared memory. All are in bytes.
struct Relayout {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t row = 0;
  std::uint64_t padding = 0; ///< After each row.
  std::uint64_t piece = 0;   ///< If not zero, the pieces of each row are swizzled by the row's number.

  /// The swizzle is `piece's number ^= row's number / rows_a_step() % pieces()`.
  std::uint64_t pieces() const { return std::min(row, k_bank_row) / piece; }
  std::uint64_t rows_a_step() const { return std::max<std::uint64_t>(k_bank_row / row, 1); }

  std::uint64_t added_bytes() const { return (end - first + row - 1) / row * padding; }
  bool holds(std::uint64_t address) const { return address >= first && address < end; }

  Addresses applied_to(Addresses addresses) const {
    for (std::uint64_t& address : addresses) {
      if (holds(address)) {
        const std::uint64_t offset = address - first;
        const std::uint64_t number = offset / row;
        const std::uint64_t swizzle = piece == 0 ? 0 : number / rows_a_step() % pieces() * piece;
        address = first + (offset ^ swizzle) + number * padding;
      }
    }
    return addresses;
  }
};

struct Rewrite {
  std::optional<Relayout> layout;
  /// The bytes that these sites move for each lane. One with zero is done by the last one that has more.
  std::map<Index, std::uint8_t> widths;
  bool swaps_axes = false; ///< Neighbouring lanes differ in threadIdx.y, not in threadIdx.x.
};

} // namespace kb::timing
