#pragma once

#include "binary/bytes.hpp"

namespace kb::binary {

/// One record of a cubin's .nv.info, .nv.info.FUNCTION or .nv.compat section.
struct Attribute {
  enum Code : std::uint8_t {
    max_threads = 0x05, ///< x, y, z
    parameter_area =
        0x0a,         ///< A symbol; then the area's offset in constant bank 0 and its size, in 16 bits each.
    externals = 0x0f, ///< The symbols of the driver's functions that are called.
    required_threads = 0x10,
    frame_size = 0x11, ///< Symbol, bytes; as is the next.
    stack_size = 0x12,
    parameter =
        0x17, ///< A word; its number and its offset, in 16 bits each; a word with its size from bit 18.
    register_cap = 0x1b,
    registers = 0x2f,   ///< Symbol, count.
    jump_tables = 0x34, ///< For each indirect branch: its offset, a word, a count and that many targets.
    cuda_version = 0x37,
    cluster_size = 0x3d, ///< x, y, z
    explicit_cluster = 0x3e,
    max_cluster_size = 0x3f,
    barriers = 0x4c,
    annotations = 0x55, ///< Pairs of a kind and an offset in the code.
  };

  std::uint8_t code = 0;
  std::uint16_t value = 0;  ///< For a record without a payload.
  std::string_view payload; ///< Mostly 32-bit words.

  std::size_t words() const { return payload.size() / 4; }
  std::uint32_t word(std::size_t index) const {
    return load<std::uint32_t>(payload, index * 4, "an attribute");
  }
};

/// Drops the first record from `section`: a format, a code, and a value that in format 4 is a payload's size.
inline Attribute take_attribute(std::string_view& section) {
  const auto head = load<std::uint32_t>(take(section, 4, "an attribute"), 0, "an attribute");
  Attribute attribute{static_cast<std::uint8_t>(head >> 8), static_cast<std::uint16_t>(head >> 16)};
  const std::uint32_t format = head & 0xff;
  if (format < 1 || format > 4) {
    throw damaged("an attribute has no valid format");
  }
  if (format == 4) {
    attribute.payload = take(section, attribute.value, "an attribute");
  }
  return attribute;
}

} // namespace kb::binary
