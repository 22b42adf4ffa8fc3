#include "model/measurements.hpp"

#include "model/digest.hpp"
#include "model/metric.hpp"
#include "model/name.hpp"
#include "model/run.hpp"
#include "sys/parallel.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace kb {

namespace {

template <class T>
void move_to_end(std::vector<T>& to, std::vector<T>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

auto build_of(const Kernel& k) {
  return std::tie(k.source, k.name, k.symbol, k.arch, k.variant, k.toolkit, k.debug, k.provisional,
                  k.is_function);
}

std::strong_ordering compare_figures(const Kernel& a, const Kernel& b) {
  for (const KernelFigure& figure : kernel_figures()) {
    if (a.*figure.field != b.*figure.field) {
      return a.*figure.field <=> b.*figure.field;
    }
  }
  return a.constant_memory <=> b.constant_memory;
}

Amount total(const Kernel& kernel, MetricId id) {
  return metric(id).read(kernel, {}).value;
}

bool comes_before(const Kernel& a, const Kernel& b) {
  if (const auto order = std::tie(a.source, a.name, a.symbol) <=> std::tie(b.source, b.name, b.symbol);
      order != 0) {
    return order < 0;
  }
  if (a.arch != b.arch) {
    return natural_less(a.arch, b.arch);
  }
  if (build_of(a) != build_of(b)) {
    return build_of(a) < build_of(b);
  }
  if (const auto order = compare_figures(a, b); order != 0) {
    return order < 0;
  }
  return total(a, MetricId::spill_bytes) < total(b, MetricId::spill_bytes);
}

Reading worst_reading(const Kernel& a, const Kernel& b, MetricId id) {
  return worse_of(metric(id).read(a, {}), metric(id).read(b, {}));
}

/// The stack's lower bound is the frame plus the largest callee's, so the frame is set to carry it.
void make_stack_a_bound(Kernel& kernel, double at_least) {
  kernel.cumulative_stack.reset();
  kernel.local_memory.reset();
  const double more = at_least - total(kernel, MetricId::stack).value_or(0);
  if (more != 0) {
    kernel.stack_frame =
        std::max<std::int64_t>(kernel.stack_frame.value_or(0) + static_cast<std::int64_t>(more), 0);
  }
}

void merge_code(std::optional<CodeFacts>& kept, std::optional<CodeFacts> other) {
  if (!kept || !other) {
    kept = kept ? std::move(kept) : std::move(other);
    return;
  }
  if (other->live_registers > kept->live_registers) {
    std::swap(kept, other);
  }
  unite(kept->hazards, other->hazards);
  for (const auto list : {&CodeFacts::sites, &CodeFacts::light_sites}) {
    for (HazardSite& site : (*other).*list) {
      if (std::ranges::count((*kept).*list, site.cause, &HazardSite::cause) == 0) {
        ((*kept).*list).push_back(std::move(site));
      }
    }
  }
  kept->digest = united_digest(kept->digest, other->digest);
  kept->calls_pointer = kept->calls_pointer || other->calls_pointer;
}

/// A spill total is the kernel's own figure plus its callees', so the worst total is kept through the former.
void take_worst(Kernel& kept, Kernel&& other) {
  const Reading stack = worst_reading(kept, other, MetricId::stack);
  const Reading spills = worst_reading(kept, other, MetricId::spill_bytes);
  if (total(other, MetricId::spill_bytes) > total(kept, MetricId::spill_bytes)) {
    std::swap(kept, other);
  }
  for (const auto& [id, field] : {std::pair(MetricId::spill_stores, &Kernel::spill_stores),
                                  std::pair(MetricId::spill_loads, &Kernel::spill_loads)}) {
    if (const double more = total(other, id).value_or(0) - total(kept, id).value_or(0); more > 0) {
      kept.*field = (kept.*field).value_or(0) + static_cast<std::int64_t>(more);
    }
  }
  for (const auto field : {&Kernel::stack_frame, &Kernel::cumulative_stack, &Kernel::local_memory}) {
    kept.*field = std::max(kept.*field, other.*field);
  }
  for (const Metric& metric : metrics()) {
    if (metric.field != nullptr) {
      kept.*metric.field = std::max(kept.*metric.field, other.*metric.field);
    }
  }
  if (stack.at_least) {
    make_stack_a_bound(kept, stack.value.value_or(0));
  }
  kept.spills_lower_bound = spills.at_least;
  kept.binary_read = kept.binary_read && other.binary_read;
  if (total(other, MetricId::constant_memory) > total(kept, MetricId::constant_memory)) {
    kept.constant_memory = other.constant_memory;
  }
  for (Advisory& advisory : other.advisories) {
    if (std::ranges::find(kept.advisories, advisory) == kept.advisories.end()) {
      kept.advisories.push_back(std::move(advisory));
    }
  }
  kept.called = kept.called || other.called;
  kept.estimated = kept.estimated || other.estimated;
  if (kept.triton && other.triton) {
    kept.triton->shared = std::max(kept.triton->shared, other.triton->shared);
    kept.triton->lost_autotuning = kept.lost_autotuning() && other.lost_autotuning();
  }
  add_launches(kept.launches, other.launches);
  merge_code(kept.code, std::move(other.code));
}

/// A figure that only one of them knows has no way to say "at least", so such entries stay apart.
bool can_merge(const Kernel& a, const Kernel& b) {
  const auto both_or_neither = [&](const Metric& metric) {
    return metric.field == nullptr || (a.*metric.field).has_value() == (b.*metric.field).has_value();
  };
  return build_of(a) == build_of(b) &&
         (a.source.empty() ? compare_figures(a, b) == 0 : std::ranges::all_of(metrics(), both_or_neither));
}

template <class T, class Key>
void sort_unique(std::vector<T>& items, const Key& key) {
  std::ranges::sort(items, {}, key);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

} // namespace

const HazardSite* CodeFacts::site_of(std::string_view cause) const {
  for (const auto* list : {&sites, &light_sites}) {
    if (const auto found = std::ranges::find(*list, cause, &HazardSite::cause); found != list->end()) {
      return &*found;
    }
  }
  return nullptr;
}

void unite(HazardTexts& texts, const HazardTexts& more) {
  texts.insert(texts.end(), more.begin(), more.end());
  sort_unique(texts, std::identity());
}

void append(Measurements& to, Measurements&& from) {
  move_to_end(to.kernels, from.kernels);
  move_to_end(to.unmeasured, from.unmeasured);
  move_to_end(to.advisories, from.advisories);
  move_to_end(to.sources, from.sources);
  move_to_end(to.left_out, from.left_out);
  if (from.run) {
    add_run(to.run ? *to.run : to.run.emplace(), *from.run);
  }
  from = {};
}

void name_kernels(Measurements& measurements) {
  std::unordered_map<std::string_view, std::size_t> places;
  std::vector<std::vector<Kernel*>> by_symbol;
  for (Kernel& kernel : measurements.kernels) {
    if (kernel.name.empty()) {
      const auto [place, is_new] = places.try_emplace(kernel.symbol, by_symbol.size());
      (is_new ? by_symbol.emplace_back() : by_symbol[place->second]).push_back(&kernel);
    }
  }
  parallel_for_small(by_symbol.size(), [&](std::size_t i) {
    const std::string name = demangle(by_symbol[i][0]->symbol);
    for (Kernel* kernel : by_symbol[i]) {
      kernel->name = name;
    }
  });
}

void normalise(Measurements& measurements) {
  name_kernels(measurements);
  std::vector<Kernel>& kernels = measurements.kernels;
  std::ranges::stable_sort(kernels, comes_before);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    Kernel* last = kept == 0 ? nullptr : &kernels[kept - 1];
    if (last != nullptr && can_merge(*last, kernels[i])) {
      take_worst(*last, std::move(kernels[i]));
    } else if (kept++ != i) {
      kernels[kept - 1] = std::move(kernels[i]);
    }
  }
  kernels.resize(kept);
  sort_unique(measurements.unmeasured,
              [](const Unmeasured& u) { return std::tie(u.source, u.arch, u.reason); });
  sort_unique(measurements.sources, std::identity());
  sort_unique(measurements.left_out, std::identity());
  sort_unique(measurements.advisories,
              [](const FileAdvisory& a) { return std::tie(a.source, a.arch, a.advisory.text); });
}

bool is_object_of(std::string_view object, std::string_view source) {
  const std::size_t folder = object.rfind(".dir/");
  if (folder == std::string_view::npos || !object.ends_with(".o")) {
    return false;
  }
  std::string_view path = object.substr(folder + 5, object.size() - folder - 7);
  while (consume(path, "__/")) { // CMake's "../"
  }
  return source == path || (source.ends_with(path) && source[source.size() - path.size() - 1] == '/');
}

bool natural_less(std::string_view a, std::string_view b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  const auto digits_a = std::find_if_not(in_a, a.end(), is_digit) - in_a;
  const auto digits_b = std::find_if_not(in_b, b.end(), is_digit) - in_b;
  const bool in_number = (digits_a > 0 && digits_b > 0) || (in_a != a.begin() && is_digit(*(in_a - 1)));
  return in_number && digits_a != digits_b ? digits_a < digits_b : a < b;
}

} // namespace kb
