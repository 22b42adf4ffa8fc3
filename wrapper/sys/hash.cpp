#include "sys/hash.hpp"

#include "sys/text.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kb {

std::string hash_hex(std::string_view bytes) {
  return sprint("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

} // namespace kb
