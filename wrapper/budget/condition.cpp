#include "budget/condition.hpp"

#include "model/arch.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

std::optional<Version> as_version(std::string_view text, Condition::Kind kind) {
  if (kind == Condition::Kind::version) {
    return parse_version(text);
  }
  const auto arch = parse_arch(text);
  return arch ? std::optional(Version{{arch->number, arch->suffix}, arch->suffix == 0 ? 1U : 2U})
              : std::nullopt;
}

} // namespace

std::optional<Condition> Condition::parse(std::string_view text, Kind kind) {
  Condition condition;
  condition.m_kind = kind;
  const std::string lower = lowercase(text);
  for (std::string_view part : split(lower, ',')) {
    part = trim(part);
    std::string_view relation = "=";
    for (const std::string_view known : {">=", "<=", "==", "!=", ">", "<", "="}) {
      if (consume(part, known)) {
        relation = known;
        break;
      }
    }
    const auto bound = as_version(trim(part), kind);
    // "sm_80, sm_90" could never hold; its writer meant a list.
    if (!bound || (relation[0] == '=' && contains(lower, ","))) {
      return std::nullopt;
    }
    condition.m_parts.push_back({relation, *bound});
  }
  return condition.m_parts.empty() ? std::nullopt : std::optional(condition);
}

std::size_t Condition::precision() const {
  return std::ranges::max(m_parts, {}, [](const Part& part) { return part.bound.count; }).bound.count;
}

bool Condition::holds(std::string_view value) const {
  const auto version = as_version(value, m_kind);
  return version && std::ranges::all_of(m_parts, [&](const Part& part) {
           auto parts = version->parts;
           std::fill(parts.begin() + static_cast<std::ptrdiff_t>(part.bound.count), parts.end(), 0);
           const auto order = parts <=> part.bound.parts;
           if (part.relation == "!=") {
             return order != 0;
           }
           return contains(part.relation, order < 0 ? "<" : order > 0 ? ">" : "=");
         });
}

} // namespace kb
