#pragma once

#include "explain/code_finder.hpp"

// Kernels' source lines with what is known of each, for a report that shows many kernels.

namespace kb {

struct Listing {
  std::vector<AnnotatedLine> lines; ///< Sorted by file and line, with portable paths.
  std::vector<std::string> remarks; ///< Sentences on what is missing.
  std::string bound;                ///< Sentences on what bounds its time; empty if that is unknown.
  std::string remedy;               ///< What would make it faster.
};

/// A kernel of which nothing is known may have no entry.
using Listings = std::map<const Kernel*, Listing>;

/// Reading the machine code again is slow, so only this many entries get their time and live registers.
constexpr std::size_t k_most_studied = 200;

struct ListingOptions {
  Roots roots;
  bool with_text = false; ///< Add the text of those lines, and of a few around them.
};

/// The listing of each entry of `kernels`, which come in the order in which they deserve to be studied.
Listings find_listings(const std::vector<SelectedKernel>& kernels, CodeFinder& finder,
                       const ListingOptions& options);

} // namespace kb
