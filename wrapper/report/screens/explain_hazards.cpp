#include "hazards/hazards.hpp"

#include "budget/advice_text.hpp"
#include "report/screens/explain.hpp"
#include "report/screens/source_text.hpp"

#include <algorithm>

namespace kb {

namespace {

std::string assets_text(const Hazards& all, const Context& context) {
  std::vector<std::string> assets;
  for (const Hazard& found : all.found) {
    const hazards::Cause* cause = hazards::find_cause(found.cause);
    if (cause != nullptr && cause->kind == hazards::Kind::asset) {
      const auto heaviest = std::span(found.locations).first(found.locations.empty() ? 0 : 1);
      assets.push_back(std::string(cause->title) + at_places(heaviest, context));
    }
  }
  return join(assets, "; ");
}

void write_routines(Page& page, const KernelStudy& study, bool rare, const Context& context) {
  std::vector<std::string> uses;
  for (const RoutineUse& use : study.routines) {
    if (use.is_rare == rare) {
      uses.push_back(use.purpose + at_places(use.lines, context));
    }
  }
  if (!uses.empty()) {
    page.bullet(sprint("Calls into the compiler's own routines{}: {}.",
                       rare ? ", for unusual operands only" : "", join(uses, "; ")));
  }
}

} // namespace

std::vector<const Hazard*> hazards_to_show(const KernelStudy& study) {
  if (!study.hazards || study.kernel.debug) {
    return {};
  }
  std::vector<const Hazard*> shown;
  for (const Hazard& hazard : study.hazards->found) {
    if (hazard.advice.saving > 0 && hazard.cause != "local_memory") {
      shown.push_back(&hazard);
    }
  }
  std::ranges::stable_sort(shown, std::greater(), [](const Hazard* hazard) {
    return std::pair(hazard->advice.unless.empty(), hazard->advice.saving);
  });
  return shown;
}

std::string hazard_text(const hazards::Cause& cause, const Hazard& hazard, const Context& context) {
  return sprint("{}{}{}{}", cause.title, at_places(hazard.locations, context),
                hazard.detail.empty() ? "" : ": ", hazard.detail);
}

void explain_hazards(Page& page, const KernelStudy& study, const Context& context) {
  const Hazards all = study.kernel.debug ? Hazards() : study.hazards.value_or(Hazards());
  const std::vector<const Hazard*> heavy = hazards_to_show(study);
  const std::string assets = assets_text(all, context);
  if (heavy.empty() && assets.empty() && study.routines.empty()) {
    return;
  }
  page.heading("Hazards and assets");
  for (const Hazard* hazard : heavy) {
    const hazards::Cause& cause = *hazards::find_cause(hazard->cause);
    page.bullet(sprint("Hazard: {}.", hazard_text(cause, *hazard, context)));
    page.hanging("    ", sprint("Cure: {}. That {}.", cure_for(study.kernel, cause, hazard->advice),
                                saving_text(hazard->advice)));
  }
  write_routines(page, study, false, context);
  write_routines(page, study, true, context);
  if (!assets.empty()) {
    page.bullet(sprint("Worth keeping: {}.", assets));
  }
}

} // namespace kb
