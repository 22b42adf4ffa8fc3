#include "explain/bound_text.hpp"
#include "report/screens/explain.hpp"
#include "report/screens/source_text.hpp"

namespace kb {

namespace {

constexpr std::size_t k_most_costly_lines = 8;
constexpr double k_least_costly_share = 0.03;

void write_costly_lines(Page& page, const KernelStudy& study, const hazards::TimeSplit& time,
                        const Context& context) {
  Margin margin = {.heading = "time"};
  std::vector<Location> places;
  std::vector<std::string> without_text;
  for (const auto& [place, share] : time.lines) {
    const std::string percent = share < 0.005 ? "" : sprint("{:.0f}%", 100 * share);
    margin.entries.push_back({place, percent});
    if (share >= k_least_costly_share && places.size() < k_most_costly_lines) {
      places.push_back(place);
      if (!study.text_at(place)) {
        without_text.push_back(sprint("{} at {}", percent, place_text(place, context)));
      }
    }
  }
  if (!without_text.empty()) {
    page.paragraph(sprint("It spends {}.", join(without_text, ", ")));
  }
  if (!places.empty()) {
    margin.marked = places[0];
    write_excerpt(page, study, places, std::span(&margin, 1), context);
  }
}

} // namespace

void explain_time(Page& page, const KernelStudy& study, const Context& context) {
  const hazards::TimeSplit* time = study.telling_time();
  if (time == nullptr) {
    return;
  }
  page.heading("Where the time goes, by the model");
  page.paragraph(bound_text(*time));
  write_costly_lines(page, study, *time, context);
}

} // namespace kb
