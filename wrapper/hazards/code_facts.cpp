#include "hazards/code_facts.hpp"

#include "hazards/hazards.hpp"
#include "hazards/held_text.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_holders = 2;
/// A further line is worth naming if the first holds no more than this many times as much.
constexpr std::int64_t k_holder_ratio = 3;

std::vector<Holder> largest_holders(const sass::Code& code, const sass::Liveness& liveness) {
  std::vector<Holder> holders;
  for (const sass::Held& held : sass::find_held(code, liveness)) {
    const bool is_minor = !holders.empty() && held.registers * k_holder_ratio < holders[0].registers;
    if (held.line && !is_minor && holders.size() < k_most_holders) {
      holders.push_back({*held.line, held.registers, describe_held(held)});
    }
  }
  return holders;
}

HazardSite site_of_hazard(const Hazard& found) {
  return {found.cause, found.weight, found.detail, found.locations, found.advice};
}

} // namespace

CodeFacts facts_of(const Kernel& kernel, const sass::Code& code, const KernelLaunch& launch) {
  CodeFacts facts{.digest = code.digest};
  for (const sass::Parameter& parameter : code.parameters) {
    facts.parameters += sprint("{}{}", facts.parameters.empty() ? "" : ",", parameter.size);
  }
  if (const std::optional<sass::Liveness> liveness = sass::find_liveness(code)) {
    facts.live_registers = liveness->peak;
    if (!code.functions[0].lines.empty()) {
      facts.holders = largest_holders(code, *liveness);
    }
  }
  if (std::optional<Hazards> hazards = hazards::analyse(kernel, code, launch)) {
    facts.hazards = {to_text(hazards->summary)};
    std::ranges::transform(hazards->found, std::back_inserter(facts.sites), site_of_hazard);
    std::ranges::transform(hazards->light, std::back_inserter(facts.light_sites), site_of_hazard);
    facts.light_sites.push_back(site_of_hazard(hazards->bound));
    facts.calls_pointer = hazards->calls_pointer;
  }
  return facts;
}

} // namespace kb
