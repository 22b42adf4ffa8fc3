#pragma once

#include "budget/diff.hpp"
#include "budget/verdict.hpp"
#include "explain/listing.hpp"
#include "report/terminal_text.hpp"
#include "store/roots.hpp"

namespace kb {

/// Where the results came from, and where they go.
struct Context {
  Roots roots;
  fs::path budget;    ///< Empty if there is none.
  std::string inputs; ///< The inputs as shell words, for the commands that we suggest.
  bool partial = false;
  Terminal terminal;
  fs::path repository;   ///< The root of the checkout, which annotations and SARIF count their paths from.
  bool narrowed = false; ///< --arch has left some builds out.
  bool inputs_have_more = false; ///< They are a whole build, of which one command was judged.
};

/// What `check` and `report` show.
struct View {
  const Measurements& measurements;
  const Verdict& verdict;
  std::vector<std::size_t> order; ///< The indices of measurements.kernels, in the order to show them.
  bool is_check = false;          ///< The findings are the point, rather than the kernels.
  bool lists_hazards = false;     ///< The findings are all the hazards of the build, and none is a violation.
  bool verbose = false;           ///< List all that drifted or was left out.
  const Metric* sorted_by = nullptr; ///< Null if the order is by source.
  Context context;
  Listings listings; ///< Only for the format that shows source lines.
};

} // namespace kb
