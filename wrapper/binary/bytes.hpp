#pragma once

#include "sys/error.hpp"

#include <bit>
#include <cstring>

// Every offset and length in a binary is untrusted, so all reads go through the checks here. `what` names the
// thing being read, for the error. The reader adds the file's name.

namespace kb::binary {

static_assert(std::endian::native == std::endian::little, "CUDA's formats are read in the host's byte order");

inline Error damaged(std::string_view problem) {
  return Error("truncated or damaged ({}); rebuild it or copy it again", problem);
}

inline Error unknown_format(std::string_view what) {
  return Error("{} is unknown to this version of kernel-budget; upgrade it, or give it the build log instead",
               what);
}

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                              std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw damaged(sprint("{} is cut short", what));
  }
  return bytes.substr(offset, size);
}

/// Drops the first `size` bytes and returns them.
inline std::string_view take(std::string_view& bytes, std::uint64_t size, std::string_view what) {
  const std::string_view head = slice(bytes, 0, size, what);
  bytes.remove_prefix(size);
  return head;
}

template <class T>
T load(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

/// Keeps the work done on a file in proportion to its size. Tables that point many times at the same bytes
/// would otherwise let a small file cost quadratic time and memory.
class Allowance {
public:
  explicit Allowance(std::size_t file_size) : m_left(k_base + k_per_byte * file_size) {}

  void spend(std::uint64_t bytes) {
    if (bytes > m_left) {
      throw Error("its names and calls expand to over {} times its size; if it is not damaged, split it into "
                  "smaller modules",
                  k_per_byte);
    }
    m_left -= bytes;
  }

private:
  static constexpr std::uint64_t k_base = std::uint64_t{64} << 20;
  static constexpr std::uint64_t k_per_byte = 64;

  std::uint64_t m_left;
};

} // namespace kb::binary
