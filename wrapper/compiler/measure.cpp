#include "compiler/measure.hpp"

#include "model/arch.hpp"
#include "model/measurements.hpp"
#include "model/metric.hpp"
#include "model/name.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace kb {

namespace {

/// A cubin of one of the command's outputs.
struct Cubin {
  std::size_t output = 0;
  const DeviceImage* image = nullptr;
  std::unordered_map<std::string_view, const Kernel*> by_symbol;
  bool reported = false;

  const Kernel* find(const Kernel& kernel) const {
    const auto found = by_symbol.find(kernel.symbol);
    const bool fits =
        found != by_symbol.end() && (kernel.arch.empty() || same_chip(kernel.arch, image->arch));
    return fits ? found->second : nullptr;
  }
};

void mark_as_read(std::vector<DeviceImage>& images) {
  for (DeviceImage& image : images) {
    for (Kernel& kernel : image.kernels) {
      kernel.binary_read = true;
    }
  }
}

std::vector<DeviceImage> images_of(const Output& output) {
  try {
    return is_file(output.path) ? read_binary(output.path, {.with_embedded = false})
                                : std::vector<DeviceImage>();
  } catch (const Error& error) {
    log_warning(error.what());
    return {};
  }
}

/// How well a cubin fits a report; larger is better, and the earlier members count for more.
struct Likeness {
  std::size_t shared_symbols = 0;
  std::size_t equal_figures = 0;
  bool still_free = false; ///< No other report has been tied to it.
  bool same_count = false; ///< It has as many functions.

  auto operator<=>(const Likeness&) const = default;
};

Likeness likeness_of(const Measurements& report, const Cubin& cubin) {
  Likeness likeness{.still_free = !cubin.reported,
                    .same_count = cubin.by_symbol.size() == report.kernels.size()};
  for (const Kernel& kernel : report.kernels) {
    const Kernel* twin = cubin.find(kernel);
    if (twin == nullptr) {
      continue;
    }
    ++likeness.shared_symbols;
    for (const auto field :
         {&Kernel::registers, &Kernel::stack_frame, &Kernel::shared_memory, &Kernel::spill_stores}) {
      likeness.equal_figures += kernel.*field == twin->*field ? 1 : 0;
    }
  }
  return likeness;
}

/// A report names neither its source nor, if it has no kernel, its architecture, and --threads and sccache
/// shuffle reports. The cubin with the same functions and figures tells both.
Cubin* cubin_for(const Measurements& report, std::vector<Cubin>& cubins) {
  Cubin* best = nullptr;
  Likeness best_likeness;
  for (Cubin& cubin : cubins) {
    const Likeness likeness = likeness_of(report, cubin);
    if (likeness.shared_symbols > 0 && likeness > best_likeness) {
      best = &cubin;
      best_likeness = likeness;
    }
  }
  return best;
}

/// With enable_smem_spilling, ptxas prints too few spills, or a negative number.
/// The binary marks each spill.
bool understates_spills(const Kernel& printed, const Kernel& twin) {
  const bool is_missing = !printed.spill_stores || !printed.spill_loads;
  return twin.spill_stores && twin.spill_loads &&
         (is_missing || printed.spill_stores < twin.spill_stores || printed.spill_loads < twin.spill_loads);
}

void add_binary_facts(Kernel& kernel, const Kernel& twin, bool separate) {
  kernel.toolkit = twin.toolkit;
  kernel.binary_read = true;
  kernel.launch_bound = twin.launch_bound;
  kernel.register_cap = twin.register_cap;
  kernel.slow_trig = twin.slow_trig;
  kernel.location = twin.location;
  kernel.spill_sites = twin.spill_sites;
  for (const Metric& metric : metrics()) {
    if (metric.field != nullptr && !(kernel.*metric.field)) {
      kernel.*metric.field = twin.*metric.field;
    }
  }
  if (kernel.arch.empty() || kernel.linked) {
    kernel.arch = twin.arch;
  }
  if (kernel.linked || understates_spills(kernel, twin)) {
    kernel.spill_stores = twin.spill_stores;
    kernel.spill_loads = twin.spill_loads;
    kernel.spills_lower_bound = twin.spills_lower_bound;
  }
  if (kernel.linked) {
    kernel.shared_memory = twin.shared_memory;
    kernel.stack_frame = twin.stack_frame;
    kernel.debug = twin.debug;
  } else if (separate && !kernel.cumulative_stack) {
    kernel.cumulative_stack = twin.cumulative_stack;
  }
  for (const Callee& callee : twin.callees) {
    const auto same = [&](const Callee& c) { return plain_symbol(c.symbol) == plain_symbol(callee.symbol); };
    if (const auto known = std::ranges::find_if(kernel.callees, same); known != kernel.callees.end()) {
      known->recursive = callee.recursive;
    } else if (separate) {
      kernel.callees.push_back(callee);
    } else {
      kernel.callees.push_back({callee.symbol, 0, 0, 0}); // ptxas lists every callee that it compiled.
    }
  }
}

/// PTX and LTO IR for an architecture that has no cubin beside it.
std::vector<Unmeasured> uncompiled_code(const std::vector<DeviceImage>& images) {
  std::set<std::pair<std::size_t, int>> compiled;
  std::map<std::size_t, bool> has_kernels;
  const auto chip = [](const DeviceImage& image) { return parse_arch(image.arch).value_or(Arch{}).number; };
  for (const DeviceImage& image : images) {
    if (image.kind == DeviceImage::Kind::cubin) {
      compiled.emplace(image.container, chip(image));
      has_kernels[image.container] |= !image.kernels.empty();
    }
  }
  std::vector<Unmeasured> gaps;
  for (const DeviceImage& image : images) {
    if (image.kind == DeviceImage::Kind::unreadable) {
      gaps.push_back({"", image.arch, image.problem});
      continue;
    }
    const auto siblings = has_kernels.find(image.container);
    const bool alone = siblings == has_kernels.end();
    if (image.kind != DeviceImage::Kind::cubin && !compiled.contains({image.container, chip(image)}) &&
        (alone ? image.may_have_kernels : siblings->second)) {
      const bool awaits_link = image.relocatable && alone;
      gaps.push_back({"", image.arch, awaits_link ? k_unlinked_reason : k_ptx_only_reason,
                      awaits_link ? Gap::awaiting_link
                      : alone     ? Gap::no_figures
                                  : Gap::partial});
    }
  }
  return gaps;
}

bool is_unreadable(const std::vector<DeviceImage>& images) {
  return std::ranges::all_of(
      images, [](const DeviceImage& image) { return image.kind == DeviceImage::Kind::unreadable; });
}

void set_source(Measurements& measurements, const std::string& source) {
  const auto fill = [&](auto& items) {
    for (auto& item : items) {
      item.source = source;
    }
  };
  fill(measurements.kernels);
  fill(measurements.unmeasured);
  fill(measurements.advisories);
}

class Measurer {
public:
  explicit Measurer(const Invocation& invocation)
      : m_invocation(invocation), m_results(invocation.outputs.size()) {
    for (std::size_t i = 0; i < invocation.outputs.size(); ++i) {
      for (const fs::path& source : invocation.outputs[i].sources) {
        m_sources.emplace_back(i, source);
      }
      mark_as_read(m_images.emplace_back(images_of(invocation.outputs[i])));
    }
    for (std::size_t i = 0; i < m_images.size(); ++i) {
      for (const DeviceImage& image : m_images[i]) {
        if (image.kind == DeviceImage::Kind::cubin) {
          Cubin& cubin = m_cubins.emplace_back(Cubin{i, &image});
          for (const Kernel& kernel : image.kernels) {
            cubin.by_symbol.emplace(kernel.symbol, &kernel);
          }
        }
      }
    }
  }

  std::vector<Measurements> run(std::vector<Report> reports) {
    m_linker_spoke =
        std::ranges::any_of(reports, [](const Report& r) { return r.from_linker && !r.functions.empty(); });
    m_ptxas_runs = static_cast<std::size_t>(std::ranges::count(reports, false, &Report::from_linker));
    std::size_t position = 0;
    for (Report& report : reports) {
      position += report.from_linker ? 0 : 1;
      add_report(std::move(report), position - 1);
    }
    for (std::size_t i = 0; i < m_results.size(); ++i) {
      add_unreported(i);
      add_toolkit(i);
    }
    return std::move(m_results);
  }

private:
  /// The index in m_sources of the file that a report is about, if that can be told.
  std::optional<std::size_t> source_of(std::size_t position, const Cubin* cubin) const {
    if (m_sources.size() == 1) {
      return 0;
    }
    if (!m_invocation.has(Role::threads) && m_ptxas_runs % m_sources.size() == 0) {
      return position / (m_ptxas_runs / m_sources.size());
    }
    if (cubin != nullptr && m_invocation.outputs.size() > 1) {
      return cubin->output;
    }
    if (cubin == nullptr || m_invocation.relocatable || !m_invocation.link_inputs.empty()) {
      return std::nullopt;
    }
    // One file holds a fatbin for each source, in the order of the command, after the device link's.
    const std::size_t from_end = m_images[0].back().container - cubin->image->container;
    return from_end < m_sources.size() ? std::optional(m_sources.size() - 1 - from_end) : std::nullopt;
  }

  void add_report(Report&& report, std::size_t position) {
    const bool at_link =
        m_invocation.device_links && (report.from_linker || m_invocation.lto || m_sources.empty());
    // Link-time optimisation hands ptxas the whole program, and nvlink then prints nothing.
    const bool whole_link = at_link && !m_linker_spoke;
    const bool separate = whole_link ? m_invocation.debug : at_link || m_invocation.separate_functions;
    Measurements found = resolve_report(std::move(report), separate);
    Cubin* cubin = cubin_for(found, m_cubins);
    if (cubin != nullptr) {
      cubin->reported = true;
    }
    for (Kernel& kernel : found.kernels) {
      kernel.debug = m_invocation.debug;
      kernel.provisional = !kernel.linked && !whole_link && (at_link || m_invocation.relocatable);
      if (const Kernel* twin = cubin == nullptr ? nullptr : cubin->find(kernel)) {
        add_binary_facts(kernel, *twin, separate);
      } else if (kernel.arch.empty()) {
        kernel.arch = cubin == nullptr ? only_architecture() : cubin->image->arch;
        remove_shared_reserve(kernel);
      }
      kernel.linked = kernel.linked || (whole_link && !kernel.is_function);
    }
    const auto source = at_link || m_sources.empty() ? std::nullopt : source_of(position, cubin);
    if (source) {
      set_source(found, m_sources[*source].second);
    } else if (!at_link && !found.kernels.empty()) {
      found.unmeasured.push_back({"", "",
                                  "cannot tell which source these kernels are from, so rules with `source` "
                                  "miss them; compile one source at a time or drop --threads",
                                  Gap::partial});
    }
    append(m_results[source ? m_sources[*source].first : 0], std::move(found));
  }

  std::string only_architecture() const {
    std::set<std::string> found;
    for (const Role role : {Role::architecture, Role::code, Role::generate_code}) {
      for (const std::string& value : m_invocation.values(role)) {
        if (const std::size_t at = value.find("sm_"); at != std::string::npos) {
          found.insert(value.substr(at, value.find_first_of("]\"", at) - at));
        }
      }
    }
    return found.size() == 1 ? *found.begin() : "";
  }

  /// Accounts for the code in an output that no report covers.
  void add_unreported(std::size_t index) {
    const Output& output = m_invocation.outputs[index];
    Measurements missed;
    for (const Cubin& cubin : m_cubins) {
      // A program also holds the cubins of objects that were measured when they were compiled.
      const bool ours =
          !m_invocation.device_links || std::ranges::any_of(cubin.image->kernels, &Kernel::linked);
      if (cubin.output == index && ours && !cubin.reported && !cubin.image->kernels.empty()) {
        missed.kernels.insert(missed.kernels.end(), cubin.image->kernels.begin(), cubin.image->kernels.end());
        missed.unmeasured.push_back({"", cubin.image->arch, k_no_report});
      }
    }
    // Where ptxas has reported, an output that we cannot read costs only the facts that its report lacks.
    if (!m_invocation.device_links && !(m_ptxas_runs > 0 && is_unreadable(m_images[index]))) {
      std::ranges::move(uncompiled_code(m_images[index]), std::back_inserter(missed.unmeasured));
    }
    const bool at_link = m_invocation.device_links && m_invocation.relocatable;
    if (m_ptxas_runs == 0 && m_images[index].empty() && !output.sources.empty() && !at_link &&
        !m_invocation.may_be_host_only) {
      missed.unmeasured.push_back(
          {"", "", k_no_report, m_invocation.relocatable ? Gap::awaiting_link : Gap::no_figures});
    }
    const bool one_source = output.sources.size() == 1 && !m_invocation.device_links;
    set_source(missed, one_source ? output.sources[0].native() : "");
    append(m_results[index], std::move(missed));
  }

  void add_toolkit(std::size_t index) {
    for (Kernel& kernel : m_results[index].kernels) {
      if (!kernel.toolkit.empty()) {
        m_toolkit = kernel.toolkit;
      }
    }
    for (Kernel& kernel : m_results[index].kernels) {
      m_toolkit = m_toolkit ? m_toolkit : ask_toolkit(m_invocation.launch);
      kernel.toolkit = *m_toolkit;
    }
  }

  static constexpr const char* k_no_report = "ptxas printed no report that we understand; the code is PTX "
                                             "only, a cache replayed none, or this toolkit "
                                             "needs a newer kernel-budget";

  const Invocation& m_invocation;
  std::vector<Measurements> m_results;
  std::vector<std::pair<std::size_t, fs::path>> m_sources; ///< Each with the index of its output.
  std::vector<std::vector<DeviceImage>> m_images;
  std::vector<Cubin> m_cubins;
  std::size_t m_ptxas_runs = 0;
  bool m_linker_spoke = false;
  std::optional<std::string> m_toolkit;
};

} // namespace

std::vector<Measurements> measure(const Invocation& invocation, std::vector<Report> reports) {
  return Measurer(invocation).run(std::move(reports));
}

Measurements measure_images(std::vector<DeviceImage> images, std::string_view name) {
  mark_as_read(images);
  Measurements result{.unmeasured = uncompiled_code(images)};
  for (Unmeasured& gap : result.unmeasured) {
    gap.source = name;
  }
  for (DeviceImage& image : images) {
    append(result, {.kernels = std::move(image.kernels)});
    image = {};
  }
  return result;
}

} // namespace kb
