#pragma once

#include "explain/study.hpp"
#include "report/page.hpp"
#include "report/view.hpp"

namespace kb {

/// "src/blur.cu:14". Of a long path outside the project, only the file's name.
std::string place_text(const Location& place, const Context& context);
/// " at a.cu:3, 7 and b.cuh:9", for the first few; empty if there are none.
std::string at_places(std::span<const Location> places, const Context& context);

/// A column beside an excerpt.
struct Margin {
  struct Entry {
    Location place;
    std::string text;
  };

  std::string heading;
  std::vector<Entry> entries;
  std::optional<Location> marked; ///< The line that matters most.
};

/// The live registers of those lines, with the study's peak marked.
Margin live_margin(std::string heading, std::span<const sass::LineLiveness> counts, const KernelStudy& study);

/// Shows those of `places` whose text is known, with a little around them.
void write_excerpt(Page& page, const KernelStudy& study, std::span<const Location> places,
                   std::span<const Margin> margins, const Context& context);

} // namespace kb
