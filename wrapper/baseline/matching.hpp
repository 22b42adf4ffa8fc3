#pragma once

#include <utility>
#include <vector>

namespace kb {

/// An item of the left side and one of the right, each by its place on its side.
using AllowedPair = std::pair<std::size_t, std::size_t>;

/// As many of `allowed` as can be taken without using an item twice.
std::vector<AllowedPair> largest_matching(std::size_t left_count, std::size_t right_count,
                                          const std::vector<AllowedPair>& allowed);

} // namespace kb
