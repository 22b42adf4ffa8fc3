#include "sass/lines.hpp"

namespace kb::sass {

Index Lines::user_frame(Index instruction) const {
  Index frame = instruction < frame_of.size() ? frame_of[instruction] : k_none;
  if (frame == k_none) {
    return k_none;
  }
  while (frames[frame].caller != k_none && files[frames[frame].file].is_system) {
    frame = frames[frame].caller;
  }
  const bool has_place = frames[frame].line > 0 && !files[frames[frame].file].path.empty();
  return has_place ? frame : k_none;
}

std::optional<Location> Lines::user_line(Index instruction) const {
  const Index frame = user_frame(instruction);
  if (frame == k_none) {
    return std::nullopt;
  }
  return Location{files[frames[frame].file].path, frames[frame].line};
}

std::vector<Location> Lines::chain(Index instruction) const {
  std::vector<Location> places;
  const Index innermost = instruction < frame_of.size() ? frame_of[instruction] : k_none;
  for (Index frame = innermost; frame != k_none; frame = frames[frame].caller) {
    places.push_back({files[frames[frame].file].path, frames[frame].line});
  }
  return places;
}

} // namespace kb::sass
