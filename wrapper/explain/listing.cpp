#include "explain/listing.hpp"

#include "explain/bound_text.hpp"
#include "explain/source_texts.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// The lines of text that are shown above and below each line with code.
constexpr std::int64_t k_listing_context = 3;

using LinesByPlace = std::map<std::pair<std::string, std::int64_t>, AnnotatedLine>;

AnnotatedLine& line_at(LinesByPlace& lines, const Location& place) {
  return lines.try_emplace({place.file, place.line}, AnnotatedLine{place}).first->second;
}

/// What the kernel's record says of its lines, which is all but their live registers.
LinesByPlace recorded_lines(const Kernel& kernel) {
  LinesByPlace lines;
  for (AnnotatedLine& line : annotate_lines({.kernel = kernel})) {
    line_at(lines, line.place) = line;
  }
  if (!kernel.code) {
    return lines;
  }
  for (const Holder& holder : kernel.code->holders) {
    line_at(lines, holder.place).held.push_back(holder);
  }
  for (const HazardSite& site : kernel.code->sites) {
    for (const Location& place : site.locations) {
      line_at(lines, place).causes.push_back(site.cause);
    }
  }
  return lines;
}

LinesByPlace studied_lines(const KernelStudy& study, const Roots& roots) {
  LinesByPlace lines;
  for (AnnotatedLine& line : annotate_lines(study)) {
    line.place.file = roots.portable(line.place.file, working_tree());
    line.text.reset();
    line_at(lines, line.place) = line;
  }
  return lines;
}

/// Returns whether it had the text of any line. `texts` are by portable path.
bool add_listing_text(LinesByPlace& lines, const SourceTexts& texts) {
  std::vector<Location> places;
  for (const auto& [key, line] : lines) {
    places.push_back(line.place);
  }
  bool added = false;
  for (const Location& place : places) {
    const auto file = texts.find(place.file);
    if (file == texts.end()) {
      continue;
    }
    const std::int64_t first = std::max<std::int64_t>(place.line - k_listing_context, 1);
    const std::int64_t last =
        std::min<std::int64_t>(place.line + k_listing_context, std::ssize(file->second));
    for (std::int64_t number = first; number <= last; ++number) {
      line_at(lines, {place.file, number}).text = file->second[static_cast<std::size_t>(number - 1)];
      added = true;
    }
  }
  return added;
}

class Lister {
public:
  Lister(CodeFinder& finder, const ListingOptions& options) : m_finder(finder), m_options(options) {}

  Listing listing_of(const KernelBuild& build) {
    const Kernel& kernel = *build.kernel;
    Listing listing;
    const KernelStudy study = study_if_due(build);
    LinesByPlace lines = study.has_lines() ? studied_lines(study, m_options.roots) : recorded_lines(kernel);
    if (m_options.with_text || m_studied > k_most_studied) {
      listing.remarks = study.remarks;
    }
    if (const hazards::TimeSplit* time = study.telling_time()) {
      listing.bound = bound_text(*time);
      listing.remedy = time->remedy;
    }
    if (m_options.with_text) {
      if (kernel.location) {
        line_at(lines, *kernel.location);
      }
      if (study.has_code()) {
        add_listing_text(lines, compiled_texts(study));
      } else if (add_listing_text(lines, todays_texts(lines))) {
        listing.remarks.emplace_back("The text is as it was when the report was made, not the build.");
      }
    }
    for (auto& [key, line] : lines) {
      if (!line.place.file.empty()) {
        listing.lines.push_back(std::move(line));
      }
    }
    return listing;
  }

private:
  /// Code that nothing has decoded so far stays unread.
  KernelStudy study_if_due(const KernelBuild& build) {
    if (!build.kernel->code) {
      return {};
    }
    if (++m_studied > k_most_studied) {
      return {.remarks = {sprint("Only the {} entries that most need attention have the model's time and "
                                 "live registers by line; "
                                 "`report --kernel` picks others.",
                                 k_most_studied)}};
    }
    return m_finder.study(build);
  }

  SourceTexts compiled_texts(const KernelStudy& study) const {
    SourceTexts texts;
    for (const auto& [path, text] : study.sources) {
      texts.emplace(m_options.roots.portable(path, working_tree()), text);
    }
    return texts;
  }

  /// A stored report may come from anyone and name any file, so only the project's own are read.
  const SourceTexts& todays_texts(const LinesByPlace& lines) {
    const Roots& roots = m_options.roots;
    for (const auto& [key, line] : lines) {
      const auto [entry, is_new] = m_todays_texts.try_emplace(line.place.file);
      if (!is_new) {
        continue;
      }
      const fs::path path = working_tree().without_links(roots.locate(line.place.file));
      if (is_inside(path, working_tree().without_links(roots.project))) {
        entry->second = read_source(path).value_or(std::vector<std::string>());
      }
    }
    return m_todays_texts;
  }

  CodeFinder& m_finder;
  const ListingOptions& m_options;
  std::size_t m_studied = 0;
  SourceTexts m_todays_texts;
};

} // namespace

Listings find_listings(const std::vector<SelectedKernel>& kernels, CodeFinder& finder,
                       const ListingOptions& options) {
  Lister lister(finder, options);
  Listings listings;
  for (const SelectedKernel& selected : kernels) {
    for (const KernelBuild& build : selected.builds) {
      Listing listing = lister.listing_of(build);
      if (!listing.lines.empty() || !listing.remarks.empty() || !listing.bound.empty()) {
        listings.emplace(build.kernel, std::move(listing));
      }
    }
  }
  return listings;
}

} // namespace kb
