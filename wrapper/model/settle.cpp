#include "model/settle.hpp"

#include "model/arch.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <unordered_map>

namespace kb {

namespace {

bool agree(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() || a == b;
}

bool same_build(const Kernel& a, const Kernel& b) {
  return (a.arch.empty() || b.arch.empty() || same_chip(a.arch, b.arch)) && agree(a.variant, b.variant) &&
         agree(a.toolkit, b.toolkit);
}

Kernel joined(Kernel link, const Kernel& compile) {
  if (link.arch.empty()) {
    link.arch = compile.arch;
    remove_shared_reserve(link);
  }
  link.source = compile.source;
  for (const auto field : {&Kernel::arch, &Kernel::variant, &Kernel::toolkit}) {
    link.*field = (compile.*field).empty() ? link.*field : compile.*field;
  }
  for (const auto field : {&Kernel::spill_stores, &Kernel::spill_loads, &Kernel::stack_frame,
                           &Kernel::launch_bound, &Kernel::register_cap}) {
    link.*field = compile.*field ? compile.*field : link.*field;
  }
  link.spills_lower_bound = compile.spills_lower_bound;
  link.barriers = link.barriers ? link.barriers : compile.barriers;
  link.location = compile.location ? compile.location : link.location;
  link.advisories = compile.advisories;
  link.debug = compile.debug;
  link.slow_trig = link.slow_trig || compile.slow_trig;
  if (link.callees.empty() && compile.source.empty()) {
    link.callees = compile.callees;
  }
  return link;
}

void replace_compiled(std::vector<Kernel>& kernels) {
  std::unordered_multimap<std::string_view, std::size_t> compiled;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].provisional && !kernels[i].is_function) {
      compiled.emplace(kernels[i].symbol, i);
    }
  }
  std::vector<Kernel> settled;
  std::vector<bool> replaced(kernels.size());
  for (std::size_t i = 0; i < kernels.size() && !compiled.empty(); ++i) {
    const Kernel& link = kernels[i];
    std::vector<std::size_t> partners;
    for (auto [it, end] = compiled.equal_range(link.symbol); link.linked && it != end; ++it) {
      if (same_build(link, kernels[it->second]) && agree(link.source, kernels[it->second].source)) {
        partners.push_back(it->second);
      }
    }
    const auto other_chip = [&](std::size_t p) {
      return !same_chip(kernels[p].arch, kernels[partners[0]].arch);
    };
    if (std::ranges::any_of(partners, other_chip)) {
      continue; // The link names no architecture, and there are several that it could be for.
    }
    for (const std::size_t partner : partners) {
      replaced[partner] = true;
      if (link.source.empty()) {
        replaced[i] = true;
        settled.push_back(joined(link, kernels[partner]));
      }
    }
  }
  std::erase_if(kernels, [&](const Kernel& kernel) {
    return replaced[static_cast<std::size_t>(&kernel - kernels.data())];
  });
  std::ranges::move(settled, std::back_inserter(kernels));
}

/// Gives callees the exact spills that their own compiles printed, and marks those functions as accounted
/// for.
void tie_functions(std::vector<Kernel>& kernels) {
  std::unordered_multimap<std::string_view, Kernel*> functions;
  for (Kernel& kernel : kernels) {
    if (kernel.is_function) {
      functions.emplace(plain_symbol(kernel.symbol), &kernel);
    }
  }
  for (Kernel& kernel : kernels) {
    for (Callee& callee : kernel.callees) {
      const Kernel* best = nullptr;
      const auto rank = [&](const Kernel* f) {
        return std::tuple(f->symbol == callee.symbol, f->source == kernel.source, f->spill_stores,
                          f->spill_loads);
      };
      for (auto [it, end] = functions.equal_range(plain_symbol(callee.symbol)); it != end; ++it) {
        Kernel& function = *it->second;
        // A whole program's kernel can only call its own file's functions.
        if (!kernel.is_function && same_build(kernel, function) &&
            (kernel.linked || function.source == kernel.source)) {
          function.called = true;
          best = best == nullptr || rank(&function) > rank(best) ? &function : best;
        }
      }
      if (best != nullptr && best->spill_stores && (!best->spills_lower_bound || !callee.spill_stores)) {
        callee.spill_stores = best->spill_stores;
        callee.spill_loads = best->spill_loads;
        callee.stack_frame = best->stack_frame;
      }
    }
  }
}

/// Whether the CUDA device runtime, not the user, brought this kernel into a link.
bool is_runtime_kernel(const Kernel& kernel) {
  const std::string_view symbol = kernel.symbol;
  return kernel.linked && kernel.source.empty() &&
         (contains(symbol, "cuda_device_runtime") || contains(symbol, "16memcpy_3d_device") ||
          contains(symbol, "16memset_3d_device"));
}

} // namespace

void settle(Measurements& measurements) {
  replace_compiled(measurements.kernels);
  std::erase_if(measurements.kernels, is_runtime_kernel);
  tie_functions(measurements.kernels);
}

void remove_shared_reserve(Kernel& linked) {
  if (same_chip(linked.arch, "sm_90") && linked.shared_memory >= 1024) {
    *linked.shared_memory -= 1024;
  }
}

} // namespace kb
