#include "sys/scratch.hpp"

#include <atomic>

namespace kb {

namespace {

struct Scratch {
  TemporaryDirectory directory;
  Guardian guardian{[this] { directory.remove(); }};
  std::atomic<std::size_t> paths = 0;
};

Scratch& the_scratch() {
  static Scratch scratch;
  return scratch;
}

} // namespace

fs::path new_scratch_path() {
  Scratch& scratch = the_scratch();
  return absolute_path(scratch.directory.path() / std::to_string(++scratch.paths));
}

const Guardian& scratch_guardian() {
  return the_scratch().guardian;
}

} // namespace kb
