#include "baseline/scopes.hpp"

#include "model/arch.hpp"
#include "model/toolkit.hpp"
#include "model/version.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace kb {

namespace {

using RowsByScope = std::map<Scope, Rows>;

RowsByScope group_by_scope(const Baseline& rows) {
  RowsByScope groups;
  for (const BaselineRow& row : rows) {
    groups[scope_of(row)].push_back(&row);
  }
  return groups;
}

bool fits(const Scope& a, const Scope& b) {
  const auto agree = [](const std::string& x, const std::string& y, std::string_view any) {
    return x == y || x == any || y == any;
  };
  return agree(a.variant, b.variant, k_any_variant) && agree(a.toolkit, b.toolkit, "") &&
         agree(a.arch, b.arch, "");
}

bool is_open(const Scope& scope) {
  return scope.variant == k_any_variant || scope.toolkit.empty() || scope.arch.empty();
}

/// Smaller is nearer. Where `from` does not know, a release build and the newest toolkit are the best guess.
auto distance(const Scope& from, const Scope& to) {
  const auto arch = [](const Scope& scope) { return parse_arch(scope.arch).value_or(Arch{}).number; };
  const auto number = [](std::string_view text) {
    const auto version = parse_version(text);
    return version ? version->parts[0] * 100 + version->parts[1] : 1'000'000;
  };
  const auto gap = [&](const auto& version_of) {
    return std::abs(number(version_of(from.toolkit)) - number(version_of(to.toolkit)));
  };
  return std::tuple(has_triton(from.toolkit) != has_triton(to.toolkit), std::abs(arch(from) - arch(to)),
                    from.arch != to.arch, from.variant != to.variant, to.variant != "Release",
                    gap(triton_version_of), gap(cuda_version_of));
}

using RecordedScopes = std::vector<const RowsByScope::value_type*>;

RecordedScopes nearest_first(const RowsByScope& scopes, const Scope& from) {
  RecordedScopes sorted;
  std::ranges::transform(scopes, std::back_inserter(sorted), [](const auto& entry) { return &entry; });
  std::ranges::stable_sort(sorted, {}, [&](const auto* entry) { return distance(from, entry->first); });
  return sorted;
}

/// The rows of the nearest exact scope that fits, and of all open ones that do.
Rows own_rows(const RecordedScopes& recorded, const Scope& scope) {
  const auto is_exact = [&](const auto* entry) {
    return !is_open(entry->first) && fits(entry->first, scope);
  };
  const auto is_built_for_arch = [&](const auto* entry) {
    return !is_open(entry->first) && entry->first.arch == scope.arch;
  };
  const auto exact = std::ranges::find_if(recorded, is_exact);
  // Once real builds have rows, leftovers from a log must not make a new toolkit or variant look recorded.
  if (exact == recorded.end() && !is_open(scope) && std::ranges::any_of(recorded, is_built_for_arch)) {
    return {};
  }
  Rows rows = exact == recorded.end() ? Rows() : (*exact)->second;
  for (const auto* entry : recorded) {
    if (is_open(entry->first) && fits(entry->first, scope)) {
      rows.insert(rows.end(), entry->second.begin(), entry->second.end());
    }
  }
  return rows;
}

/// Rows that were themselves made without a source come first.
Rows merge_sources(const Rows& rows, std::deque<BaselineRow>& merged) {
  Rows result;
  std::unordered_map<std::string_view, BaselineRow*> by_name;
  for (const BaselineRow* row : rows) {
    if (row->source.empty() && by_name.emplace(row->name, nullptr).second) {
      result.push_back(row);
    }
  }
  for (const BaselineRow* row : rows) {
    const auto [entry, is_new] = by_name.emplace(row->name, nullptr);
    if (is_new) {
      entry->second = &merged.emplace_back(*row);
      entry->second->source.clear();
      result.push_back(entry->second);
    } else if (entry->second != nullptr) {
      take_worst(*entry->second, *row);
    }
  }
  return result;
}

/// Accepting part of a build makes its scope a recorded one. The kernels left out must not then pass as new.
void borrow_rows(const RecordedScopes& recorded, const PairingOptions& options, ScopeMatch& scope) {
  const auto lacks_row = [](const Match& match) { return !match.continues() && match.rival == nullptr; };
  for (const auto* entry : recorded) {
    const Scope& other = entry->first;
    if (fits(other, scope.scope) || other == scope.nearest ||
        std::ranges::none_of(scope.matches, lacks_row)) {
      continue;
    }
    // Another architecture or variant has instances of its own, which are no forerunners.
    const bool has_same_kernels = other.arch == scope.scope.arch && other.variant == scope.scope.variant;
    Pairing across = pair_rows(entry->second, scope.present, options);
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      Match& match = across.matches[i];
      const bool is_twin = match.row != nullptr && match.row->name == scope.present[i]->name &&
                           match.row->source == scope.present[i]->source;
      if (lacks_row(scope.matches[i]) && match.continues() && (has_same_kernels || is_twin)) {
        match.is_borrowed = true;
        scope.matches[i] = std::move(match);
      }
    }
  }
}

} // namespace

std::string Scope::text() const {
  return printable(sprint("{}{}{}", arch.empty() ? "an unknown architecture" : arch,
                          toolkit.empty() ? "" : ", " + toolkit_text(toolkit),
                          variant.empty() || variant == k_any_variant ? "" : ", " + variant));
}

Scope scope_of(const BaselineRow& row) {
  return {row.variant, row.toolkit, row.arch};
}

BuildMatch match_build(const Baseline& earlier, const Baseline& present, const PairingOptions& options) {
  const RowsByScope all_recorded = group_by_scope(earlier);
  BuildMatch build;
  for (auto& [key, rows] : group_by_scope(present)) {
    const RecordedScopes recorded = nearest_first(all_recorded, key);
    ScopeMatch& scope =
        build.scopes.emplace_back(ScopeMatch{{}, key, std::move(rows), own_rows(recorded, key)});
    // A log's functions have no architecture, so their rows fit any; that records no kernel.
    const auto only_functions = [](const Rows& some) {
      return std::ranges::all_of(some, &BaselineRow::is_function);
    };
    scope.recorded = only_functions(scope.present) ? !scope.earlier.empty() : !only_functions(scope.earlier);
    if (!scope.recorded && !recorded.empty()) {
      scope.nearest = recorded[0]->first;
      scope.earlier = recorded[0]->second;
    }
    if (std::ranges::all_of(scope.present, [](const BaselineRow* row) { return row->source.empty(); })) {
      scope.earlier = merge_sources(scope.earlier, build.merged);
    }
    static_cast<Pairing&>(scope) = pair_rows(scope.earlier, scope.present, options);
    for (Match& match : scope.matches) {
      match.is_borrowed = !scope.recorded;
    }
    borrow_rows(recorded, options, scope);
  }
  return build;
}

} // namespace kb
