#include "baseline/scopes.hpp"

#include "model/arch.hpp"
#include "model/toolkit.hpp"
#include "model/version.hpp"
#include "sys/parallel.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

namespace kb {

namespace {

using RowsByScope = std::map<Scope, Rows>;

RowsByScope group_by_scope(const Baseline& rows) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Rows> groups;
  for (const BaselineRow& row : rows) {
    groups[{row.variant, row.toolkit, row.arch}].push_back(&row);
  }
  RowsByScope result;
  for (auto& [key, group] : groups) {
    result[scope_of(*group[0])] = std::move(group);
  }
  return result;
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

template <class Test>
const RowsByScope::value_type* nearest_of(const RowsByScope& scopes, const Scope& from, const Test& test) {
  const RowsByScope::value_type* best = nullptr;
  for (const auto& entry : scopes) {
    if (test(entry.first) && (best == nullptr || distance(from, entry.first) < distance(from, best->first))) {
      best = &entry;
    }
  }
  return best;
}

/// Rows that were themselves made without a source come first.
Rows merge_sources(const Rows& rows, std::deque<BaselineRow>& merged) {
  Rows result;
  std::unordered_map<std::string_view, BaselineRow*> by_name;
  for (const BaselineRow* row : rows) {
    if (row->source.empty() &&
        (by_name.emplace(row->name, nullptr).second || same_key(*result.back(), *row))) {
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

} // namespace

std::string Scope::text() const {
  return printable(sprint("{}{}{}", arch.empty() ? "an unknown architecture" : arch,
                          toolkit.empty() ? "" : ", " + toolkit_text(toolkit),
                          variant.empty() || variant == k_any_variant ? "" : ", " + variant));
}

Scope scope_of(const BaselineRow& row) {
  return {row.variant, row.toolkit, row.arch};
}

std::vector<ScopeRows> split_into_scopes(const Baseline& earlier, const Baseline& present,
                                         std::deque<BaselineRow>& merged) {
  const RowsByScope recorded = group_by_scope(earlier);
  std::vector<ScopeRows> result;
  for (auto& entry : group_by_scope(present)) {
    ScopeRows& rows = result.emplace_back(ScopeRows{entry.first, std::move(entry.second)});
    const Scope& scope = rows.scope;
    const auto* exact =
        nearest_of(recorded, scope, [&](const Scope& s) { return !is_open(s) && fits(s, scope); });
    // Once real builds have rows, leftovers from a log must not make a new toolkit or variant look recorded.
    const bool superseded =
        exact == nullptr && !is_open(scope) && nearest_of(recorded, scope, [&](const Scope& s) {
                                                 return !is_open(s) && s.arch == scope.arch;
                                               }) != nullptr;
    for (const auto& [other, group] : recorded) {
      if (!superseded && fits(other, scope) &&
          (is_open(other) || (exact != nullptr && other == exact->first))) {
        rows.earlier.insert(rows.earlier.end(), group.begin(), group.end());
      }
    }
    // A log's functions have no architecture, so their rows fit any; that records no kernel.
    const auto only_functions = [](const Rows& some) {
      return std::ranges::all_of(some, &BaselineRow::is_function);
    };
    rows.recorded = only_functions(rows.present) ? !rows.earlier.empty() : !only_functions(rows.earlier);
    if (const auto* other = nearest_of(recorded, scope, [&](const Scope& s) {
          return !is_open(s) && !is_open(scope) && s.arch == scope.arch && s.variant == scope.variant &&
                 s.toolkit != scope.toolkit;
        })) {
      rows.other_toolkit = other->second;
    }
    if (const auto* nearest =
            rows.recorded ? nullptr : nearest_of(recorded, scope, [](const Scope&) { return true; })) {
      rows.nearest = nearest->first;
      rows.earlier = nearest->second;
    }
    if (std::ranges::all_of(rows.present, [](const BaselineRow* row) { return row->source.empty(); })) {
      rows.earlier = merge_sources(rows.earlier, merged);
    }
  }
  return result;
}

PresentRows present_rows(const std::vector<Kernel>& kernels, bool with_debug) {
  Baseline rows(kernels.size());
  std::vector<std::size_t> hashes(kernels.size());
  parallel_for_small(kernels.size(), [&](std::size_t i) {
    const BaselineRow& row = rows[i] = row_of(kernels[i]);
    const std::hash<std::string> of;
    hashes[i] = of(row.name) ^ (of(row.source) * 3) ^ (of(row.arch) * 5);
  });
  const auto hash = [&](std::size_t i) { return hashes[i]; };
  const auto equal = [&](std::size_t a, std::size_t b) { return same_key(rows[a], rows[b]); };
  std::pmr::monotonic_buffer_resource pool;
  std::pmr::unordered_set<std::size_t, decltype(hash), decltype(equal)> known(kernels.size(), hash, equal,
                                                                              &pool);
  std::vector<std::size_t> row_of_kernel(kernels.size(), PresentRows::k_none);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].debug && !with_debug) {
      continue;
    }
    const std::size_t next = known.size();
    if (next != i) {
      rows[next] = std::move(rows[i]);
      hashes[next] = hashes[i];
    }
    const auto [first, is_new] = known.insert(next);
    if (!is_new) {
      take_worst(rows[*first], rows[next]);
    }
    row_of_kernel[i] = *first;
  }
  rows.resize(known.size());
  return {.rows = std::move(rows), .row_of_kernel = std::move(row_of_kernel)};
}

} // namespace kb
