#include "report/screens/source_text.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_longest_foreign_path = 32;
constexpr std::size_t k_most_places = 3;
/// Two lines that are no further apart are shown with what is between them.
constexpr std::int64_t k_widest_filled_gap = 4;

std::set<std::int64_t> excerpt_lines(const std::string& file, std::span<const Location> places) {
  std::set<std::int64_t> wanted;
  for (const Location& place : places) {
    if (place.file == file) {
      wanted.insert(place.line);
    }
  }
  std::set<std::int64_t> shown;
  for (const std::int64_t line : wanted) {
    const bool is_near = !shown.empty() && line - *shown.rbegin() <= k_widest_filled_gap;
    for (std::int64_t each = is_near ? *shown.rbegin() : line; each <= line; ++each) {
      shown.insert(each);
    }
  }
  return shown;
}

std::string margin_text(const Location& place, std::span<const Margin> margins) {
  std::string text;
  for (const Margin& margin : margins) {
    const auto entry = std::ranges::find(margin.entries, place, &Margin::Entry::place);
    text += sprint("  {:>{}}", entry == margin.entries.end() ? "" : entry->text, margin.heading.size());
  }
  return text;
}

void write_file_excerpt(Page& page, const KernelStudy& study, const std::string& file,
                        const std::set<std::int64_t>& lines, std::span<const Margin> margins) {
  const auto text_of = [&](std::int64_t line) {
    return replace_all(study.text_at({file, line}).value_or(""), "\t", "  ");
  };
  std::size_t indent = std::string::npos;
  for (const std::int64_t line : lines) {
    const std::string text = text_of(line);
    indent = text.starts_with('#') ? indent : std::min(indent, text.find_first_not_of(' '));
  }
  for (const std::int64_t line : lines) {
    const Location place{file, line};
    const std::string margin = margin_text(place, margins);
    if (line != *lines.begin() && !lines.contains(line - 1)) {
      page.line(sprint("  {}  {:>4}", std::string(margin.size(), ' '), "..."), Page::Ink::faint);
    }
    std::string text = text_of(line);
    text.erase(0, std::min(indent, text.find_first_not_of(' ')));
    const bool is_marked = margins.back().marked == place;
    page.clipped(sprint("  {}  {:>4} {} {}", margin, line, is_marked ? '>' : '|', text),
                 is_marked ? Page::Ink::cyan : Page::Ink::plain);
  }
}

} // namespace

std::string place_text(const Location& place, const Context& context) {
  const fs::path path = context.roots.display(place.file);
  const bool is_long = path.is_absolute() && path.native().size() > k_longest_foreign_path;
  return sprint("{}:{}", is_long ? path.filename().native() : path.native(), place.line);
}

std::string at_places(std::span<const Location> places, const Context& context) {
  std::string text;
  const std::size_t shown = std::min(places.size(), k_most_places);
  for (std::size_t i = 0; i < shown; ++i) {
    text += i == 0 ? " at " : i + 1 == places.size() ? " and " : ", ";
    const bool same_file = i > 0 && places[i].file == places[i - 1].file;
    text += same_file ? std::to_string(places[i].line) : place_text(places[i], context);
  }
  return shown < places.size() ? sprint("{} and {} more", text, places.size() - shown) : text;
}

Margin live_margin(std::string heading, std::span<const sass::LineLiveness> counts,
                   const KernelStudy& study) {
  Margin margin = {.heading = std::move(heading), .marked = study.peak ? study.peak->line : std::nullopt};
  for (const auto& [place, live] : counts) {
    margin.entries.push_back({place, std::to_string(live)});
  }
  return margin;
}

void write_excerpt(Page& page, const KernelStudy& study, std::span<const Location> places,
                   std::span<const Margin> margins, const Context& context) {
  std::string headings;
  for (const Margin& margin : margins) {
    headings += "  " + margin.heading;
  }
  std::set<std::string_view> done;
  for (const Location& place : places) {
    if (study.text_at(place) && done.insert(place.file).second) {
      const std::string lead = sprint("  {}  line   ", headings);
      const std::size_t room = std::max(page.width(), 2 * lead.size()) - lead.size();
      page.line("");
      page.line(lead + last_columns(context.roots.display(place.file), room), Page::Ink::faint);
      write_file_excerpt(page, study, place.file, excerpt_lines(place.file, places), margins);
    }
  }
}

} // namespace kb
