#pragma once

#include "labels/labels.hpp"
#include "sys/json.hpp"

#include <unordered_map>

namespace kb {

/// What the page needs to show, sort, group and find a kernel by its name.
class HtmlNames {
public:
  /// Both must outlive it.
  HtmlNames(const std::vector<Kernel>& kernels, const Labels& labels);

  void write(JsonWriter& json, const Kernel& kernel) const;

private:
  const Labels& m_labels;
  /// The place of each name in the natural order. A browser takes too long to find it for a large library.
  std::unordered_map<std::string_view, std::size_t> m_ranks;
};

} // namespace kb
