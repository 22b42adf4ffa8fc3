#pragma once

#include "report/view.hpp"
#include "sys/text.hpp"
#include "tune/sweep.hpp"

namespace kb {

/// What `tune` shows.
struct TuneView {
  const SelectedKernel& selected;
  const Workbench& workbench;
  const Sweep& sweep;
  Context context;
};

std::string render_tune_table(const TuneView& view);
std::string render_tune_json(const TuneView& view);
std::string render_tune_csv(const TuneView& view);

/// The [[kernel]] rule that holds the kernel at the best point, which the sweep must have.
std::string tune_rule(const TuneView& view);

} // namespace kb
