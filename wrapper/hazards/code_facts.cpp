#include "hazards/code_facts.hpp"

#include "hazards/hazards.hpp"
#include "hazards/held_text.hpp"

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

} // namespace

CodeFacts facts_of(const sass::Code& code) {
  CodeFacts facts;
  if (const std::optional<sass::Liveness> liveness = sass::find_liveness(code)) {
    facts.live_registers = liveness->peak;
    if (!code.functions[0].lines.empty()) {
      facts.holders = largest_holders(code, *liveness);
    }
  }
  if (std::optional<Hazards> hazards = hazards::analyse(code)) {
    facts.hazards = {to_text(hazards->summary)};
    for (Hazard& found : hazards->found) {
      facts.sites.push_back(
          {std::move(found.cause), found.weight, std::move(found.detail), std::move(found.locations)});
    }
  }
  return facts;
}

} // namespace kb
