#include "sass/profile.hpp"

#include <map>

namespace kb::sass {

std::vector<LineLiveness> live_by_line(const Function& function, const Liveness& liveness) {
  const Lines& lines = function.lines;
  std::map<std::pair<std::string_view, int>, int> most;
  for (Index index = 0; index < liveness.counts.size(); ++index) {
    if (const Index frame = lines.user_frame(index); frame != k_none && liveness.counts[index] > 0) {
      int& live = most[{lines.files[lines.frames[frame].file].path, lines.frames[frame].line}];
      live = std::max(live, liveness.counts[index]);
    }
  }
  std::vector<LineLiveness> by_line;
  by_line.reserve(most.size());
  for (const auto& [place, live] : most) {
    by_line.push_back({{std::string(place.first), place.second}, live});
  }
  return by_line;
}

Mix find_mix(const Function& function) {
  Mix mix;
  for (const Block& block : function.flow.blocks) {
    if (!block.reachable && function.flow.complete) {
      continue;
    }
    auto& counts = block.loop == k_none ? mix.outside_loops : mix.in_loops;
    for (Index index = block.first; index < block.end; ++index) {
      if (const Instruction& instruction = function.instructions[index];
          instruction.operation != Operation::nop) {
        ++counts[static_cast<std::size_t>(instruction.category)];
      }
    }
  }
  return mix;
}

} // namespace kb::sass
