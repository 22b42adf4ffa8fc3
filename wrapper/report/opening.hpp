#pragma once

#include "report/view.hpp"
#include "sys/text.hpp"

// The plain words that a result starts with.

namespace kb {

struct Sentence {
  std::string words; ///< "9 of 12 kernels got worse"
  std::vector<std::string>
      names; ///< Labels, worst first; many instances of a template are "gemm (48 instances)".

  using Quote = std::string (*)(std::string_view);
  /// The first few names, each as `quote` writes it. There must be some.
  std::string list_of_names(Quote quote) const;
  /// The words, any names, and a full stop.
  std::string text(Quote quote = printable) const;
};

/// How a check came out. There is at least one.
std::vector<Sentence> opening(const View& view);
/// What got worse, and whose code changed. There is at least one.
std::vector<Sentence> opening(const Diff& diff);

/// A line for each.
std::string sentence_lines(const std::vector<Sentence>& sentences);

} // namespace kb
