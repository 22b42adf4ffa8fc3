#include "sys/scratch.hpp"

#include <atomic>

namespace kb {

const Scratch& lasting_scratch() {
  static const Scratch scratch;
  return scratch;
}

fs::path new_scratch_path() {
  static std::atomic<std::size_t> count = 0;
  return absolute_path(lasting_scratch().path() / std::to_string(++count));
}

} // namespace kb
