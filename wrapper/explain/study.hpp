#pragma once

#include "hazards/time_split.hpp"
#include "model/hazard.hpp"
#include "sass/held.hpp"
#include "sass/profile.hpp"

#include <map>

// What a kernel's machine code says about it, as plain values. Nothing here reads a file.

namespace kb {

/// The lines of each source file, by the path that the code's lines give it. A file is here only if its text
/// is the one that was compiled.
using SourceTexts = std::map<std::string, std::vector<std::string>, std::less<>>;

/// The place where most registers are live.
struct LivePeak {
  int registers = 0;
  std::optional<Location> line;
  bool in_loop = false;
  std::optional<Location> loop;
  std::vector<sass::Held> held;   ///< Most registers first.
  bool has_unseen_callee = false; ///< A function whose code is elsewhere needs registers too.

  /// Those with data that outlasts a pass of the loop, which no reordering of instructions can free.
  int lasting() const;
  /// Those with loads that wait to be used. Under a cap, ptxas can issue them later.
  int early_loads() const;
};

/// The calls into one kind of the compiler's own routines.
struct RoutineUse {
  std::string purpose;  ///< "64-bit integer division"
  bool is_rare = false; ///< It is called only for unusual operands.
  std::vector<Location> lines;
};

/// One build of one kernel. With no code, only `kernel` and `remarks` say anything.
struct KernelStudy {
  Kernel kernel;
  sass::Code code;
  SourceTexts sources;
  std::optional<LivePeak> peak; ///< This and the next two are empty unless all of the code is understood.
  std::optional<Hazards> hazards;
  std::optional<hazards::TimeSplit> time;
  std::vector<sass::LineLiveness> live;
  std::vector<RoutineUse> routines;
  std::vector<SpillSite> shared_spills; ///< With no lines, one site with no file. Only CodeFinder sets it.
  std::vector<std::string> remarks;     ///< Sentences on why code, lines or text are missing.

  bool has_code() const { return !code.functions.empty(); }
  bool has_lines() const { return has_code() && !code.functions.front().lines.empty(); }
  /// Null unless the time says something: not for a debug build, a device function or a kernel that does
  /// nothing.
  const hazards::TimeSplit* telling_time() const;
  /// Empty if the text is not known.
  std::optional<std::string_view> text_at(const Location& place) const;
};

KernelStudy study_kernel(Kernel kernel, sass::Code code, SourceTexts sources = {},
                         const KernelLaunch& launch = {});

/// The registers that ptxas took beyond what the peak needs; zero if they are few or it cannot be told.
std::int64_t spare_registers(const KernelStudy& study);

/// A source line with all that is known of it.
struct AnnotatedLine {
  Location place;
  std::optional<std::string> text;
  std::optional<int> live;  ///< The most at any of its instructions.
  std::vector<Holder> held; ///< The registers at the peak that it produced, for each reason; most first.
  bool is_peak = false;
  double time_share = 0;         ///< Its part of the kernel's modelled time, from 0 to 1.
  std::int64_t spill_stores = 0; ///< Bytes, to local memory.
  std::int64_t spill_loads = 0;
  std::vector<std::string> causes; ///< The keys of the hazards and assets that it has.
};

/// The lines that have code, sorted by file and line.
std::vector<AnnotatedLine> annotate_lines(const KernelStudy& study);

} // namespace kb
