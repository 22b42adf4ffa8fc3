#include "explain/bound_text.hpp"

#include "model/run.hpp"
#include "sys/text.hpp"

namespace kb {

std::string bound_text(const hazards::TimeSplit& time) {
  std::vector<std::string> others;
  for (const auto& [name, busy] : std::span(time.units).subspan(1)) {
    others.push_back(sprint("{} {:.0f}%", name, 100 * busy));
  }
  std::string text =
      sprint("It is bound by {}, for {:.0f}% of the time{}. ", time.units[0].name, 100 * time.units[0].busy,
             others.empty() ? "" : sprint(" (alongside: {})", join(others, ", ")));
  text += time.launch.grid[0] != 0
              ? sprint("That is with {}.", launch_text(time.launch))
              : sprint("That assumes blocks of {} threads, and enough of them to fill the GPU.",
                       extent_text(time.launch.block));
  for (const auto& [guess, unit] : time.others) {
    text += sprint(" If {}, it is bound by {}.", clause_of(guess), unit);
  }
  return text;
}

} // namespace kb
