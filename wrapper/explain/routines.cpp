#include "explain/routines.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

struct RoutineName {
  std::string_view part;
  std::string_view purpose;
};

/// The first that fits a symbol names it.
constexpr RoutineName k_routine_names[] = {
    {"_div_s64", "64-bit integer division"},
    {"_div_u64", "64-bit integer division"},
    {"_rem_s64", "64-bit integer remainder"},
    {"_rem_u64", "64-bit integer remainder"},
    {"_div_s16", "16-bit integer division"},
    {"_div_u16", "16-bit integer division"},
    {"_rem_s16", "16-bit integer remainder"},
    {"_rem_u16", "16-bit integer remainder"},
    {"dblrcp", "double-precision reciprocal"},
    {"dsqrt", "double-precision square root"},
    {"drsqrt", "double-precision reciprocal square root"},
    {"_f64", "double-precision division"},
    {"_div_", "float division"},
    {"_rcp_", "float reciprocal"},
    {"_sqrt_", "float square root"},
    {"trig_reduction", "double-precision sin, cos or tan"},
    {"accurate_pow", "double-precision pow"},
};

/// Empty for any other function. A private copy has its caller's name in front.
std::string_view routine_name(std::string_view symbol) {
  symbol.remove_prefix(symbol.rfind('$') + 1);
  return symbol.starts_with("__cuda_") || symbol.starts_with("__internal_") ? symbol : "";
}

RoutineUse use_of_routine(std::string_view name) {
  const auto* known =
      std::ranges::find_if(k_routine_names, [&](const RoutineName& row) { return contains(name, row.part); });
  return {.purpose = std::string(known == std::end(k_routine_names) ? name : known->purpose),
          .is_rare = contains(name, "slowpath") || contains(name, "mediumpath") || name.ends_with("_full")};
}

void add_routine_call(const RoutineUse& use, const std::optional<Location>& line,
                      std::vector<RoutineUse>& uses) {
  const auto same = std::ranges::find(uses, use.purpose, &RoutineUse::purpose);
  RoutineUse& all = same == uses.end() ? uses.emplace_back(use) : *same;
  all.is_rare = all.is_rare && use.is_rare;
  if (line && std::ranges::count(all.lines, *line) == 0) {
    all.lines.push_back(*line);
  }
}

} // namespace

std::vector<RoutineUse> find_routine_uses(const sass::Code& code) {
  std::vector<RoutineUse> uses;
  for (const sass::Function& function : code.functions) {
    if (!routine_name(function.name).empty()) {
      continue;
    }
    for (const sass::Call& call : function.calls) {
      if (const std::string_view name = routine_name(call.name); !name.empty()) {
        add_routine_call(use_of_routine(name), function.lines.user_line(call.instruction), uses);
      }
    }
  }
  return uses;
}

} // namespace kb
