#pragma once

#include "report/view.hpp"
#include "sys/text.hpp"

// The plain words that a result starts with.

namespace kb {

struct Sentence {
  std::string words; ///< "9 of 12 kernels got worse"
  std::vector<std::string>
      names; ///< Labels, worst first; many instances of a template are "gemm (48 instances)".

  /// With the first few names, each as `quote` writes it, and a full stop.
  std::string text(std::string (*quote)(std::string_view) = printable) const;
};

/// How a check came out. There is at least one.
std::vector<Sentence> opening(const View& view);
/// What got worse, and whose code changed. There is at least one.
std::vector<Sentence> opening(const Diff& diff);

/// A line for each.
std::string sentence_lines(const std::vector<Sentence>& sentences);

} // namespace kb
