#include "explain/study.hpp"

#include "explain/routines.hpp"
#include "hazards/hazards.hpp"
#include "hazards/held_text.hpp"
#include "model/metric.hpp"

#include <algorithm>

namespace kb {

namespace {

/// ptxas counts two registers more than the highest that the code names.
constexpr std::int64_t k_reserved_registers = 2;
/// Pairs and quads of registers must be aligned, which leaves a few holes under any cap.
constexpr std::int64_t k_least_spare = 4;
/// No cap below this is worth having: every architecture is full at 32.
constexpr std::int64_t k_few_registers = 32;

/// A toolkit header's line is left where the table does not say what it was inlined into.
void forget_system_lines(const sass::Lines& lines, LivePeak& peak) {
  const auto forget = [&](std::optional<Location>& place) {
    const auto holds_it = [&](const sass::Lines::File& file) {
      return file.is_system && file.path == place->file;
    };
    if (place && std::ranges::any_of(lines.files, holds_it)) {
      place.reset();
    }
  };
  forget(peak.line);
  forget(peak.loop);
  for (sass::Held& group : peak.held) {
    forget(group.line);
    forget(group.loop);
  }
}

LivePeak peak_of(const sass::Code& code, const sass::Liveness& liveness) {
  const sass::Function& function = code.functions.front();
  const sass::Index loop = function.flow.loop_of(liveness.peak_at);
  LivePeak peak{.registers = liveness.peak,
                .line = function.lines.user_line(liveness.peak_at),
                .in_loop = loop != sass::k_none,
                .loop = loop == sass::k_none ? std::nullopt : sass::line_of_loop(function, loop),
                .held = sass::find_held(code, liveness),
                .has_unseen_callee = liveness.lower_bound};
  forget_system_lines(function.lines, peak);
  // A spill has the line that made its value, which may be far from where it runs.
  if (peak.loop && function.instructions[liveness.peak_at].category == sass::Category::local_memory) {
    peak.line = peak.loop;
  }
  return peak;
}

} // namespace

int LivePeak::lasting() const {
  int count = 0;
  for (const sass::Held& group : held) {
    const bool is_data = group.kind == sass::Held::Kind::loaded || group.kind == sass::Held::Kind::computed;
    count += is_data && group.span != sass::Held::Span::brief ? group.registers : 0;
  }
  return count;
}

int LivePeak::early_loads() const {
  int count = 0;
  for (const sass::Held& group : held) {
    count +=
        group.kind == sass::Held::Kind::loaded && group.span == sass::Held::Span::brief ? group.registers : 0;
  }
  return count;
}

const hazards::TimeSplit* KernelStudy::telling_time() const {
  return time && !time->remedy.empty() && !kernel.debug && !kernel.is_function ? &*time : nullptr;
}

std::optional<std::string_view> KernelStudy::text_at(const Location& place) const {
  const auto file = sources.find(place.file);
  if (file == sources.end() || place.line < 1 || place.line > std::ssize(file->second)) {
    return std::nullopt;
  }
  return file->second[static_cast<std::size_t>(place.line - 1)];
}

KernelStudy study_kernel(Kernel kernel, sass::Code code, SourceTexts sources, const KernelLaunch& launch) {
  KernelStudy study{.kernel = std::move(kernel), .code = std::move(code), .sources = std::move(sources)};
  if (const auto liveness = sass::find_liveness(study.code)) {
    study.peak = peak_of(study.code, *liveness);
    study.live = sass::live_by_line(study.code.functions.front(), *liveness);
  }
  study.hazards = hazards::analyse(study.kernel, study.code, launch);
  study.time = hazards::split_time(study.kernel, study.code, launch);
  study.routines = find_routine_uses(study.code);
  return study;
}

std::int64_t spare_registers(const KernelStudy& study) {
  const Kernel& kernel = study.kernel;
  const std::int64_t taken = kernel.registers.value_or(0);
  const bool spills =
      metric(MetricId::spill_bytes).read(kernel, {}).value > 0 || !study.shared_spills.empty();
  // A callee that was compiled on its own keeps its count, whatever caps the kernel.
  const bool calls_separate_code =
      std::ranges::count(study.code.functions, false, &sass::Function::embedded) > 1;
  if (!study.peak || study.peak->has_unseen_callee || calls_separate_code || kernel.debug ||
      kernel.is_function || spills || taken <= k_few_registers) {
    return 0;
  }
  const std::int64_t spare = taken - study.peak->registers - k_reserved_registers;
  return spare >= k_least_spare ? spare : 0;
}

std::vector<AnnotatedLine> annotate_lines(const KernelStudy& study) {
  std::map<std::pair<std::string, std::int64_t>, AnnotatedLine> lines;
  const auto at = [&](const Location& place) -> AnnotatedLine& {
    return lines.try_emplace({place.file, place.line}, AnnotatedLine{place}).first->second;
  };
  for (const auto& [place, live] : study.live) {
    at(place).live = live;
  }
  for (const auto& [place, share] : study.time.value_or(hazards::TimeSplit()).lines) {
    at(place).time_share = share;
  }
  const LivePeak peak = study.peak.value_or(LivePeak());
  if (peak.line) {
    at(*peak.line).is_peak = true;
  }
  for (const sass::Held& group : peak.held) {
    if (group.line) {
      at(*group.line).held.push_back({*group.line, group.registers, describe_held(group)});
    }
  }
  for (const SpillSite& site : study.kernel.spill_sites) {
    AnnotatedLine& line = at({site.file, site.line});
    line.spill_stores += site.stores;
    line.spill_loads += site.loads;
  }
  const Hazards hazards = study.hazards.value_or(Hazards());
  for (const Hazard& hazard : hazards.found) {
    for (const Location& place : hazard.locations) {
      at(place).causes.push_back(hazard.cause);
    }
  }
  std::vector<AnnotatedLine> sorted;
  sorted.reserve(lines.size());
  for (auto& [key, line] : lines) {
    line.text = study.text_at(line.place);
    sorted.push_back(std::move(line));
  }
  return sorted;
}

} // namespace kb
