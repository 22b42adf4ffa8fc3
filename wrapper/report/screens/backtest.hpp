#pragma once

#include "history/backtest.hpp"
#include "report/view.hpp"

namespace kb {

/// What `backtest` shows.
struct BacktestView {
  const Backtest& backtest;
  const Context& context;
  bool verbose = false; ///< List every finding of a commit.
};

std::string render_backtest_table(const BacktestView& view);
std::string render_backtest_markdown(const BacktestView& view);
std::string render_backtest_json(const BacktestView& view);

} // namespace kb
