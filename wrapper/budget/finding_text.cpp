#include "budget/finding_text.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

std::string cost_note(const Demand& now, const Demand& wanted) {
  if (now.block_size == 0) {
    const std::int64_t largest = largest_block(now);
    return largest == largest_block(wanted)
               ? ""
               : sprint("the largest block that can launch is {} threads instead of {}", largest,
                        largest_block(wanted));
  }
  const std::int64_t blocks = occupancy(now).blocks_per_sm;
  const std::int64_t possible = occupancy(wanted).blocks_per_sm;
  return blocks == possible
             ? sprint("at {} threads that is still {} per SM", now.block_size, count_of(blocks, "block"))
             : sprint("at {} threads that is {} per SM instead of {}", now.block_size,
                      count_of(blocks, "block"), possible);
}

std::string step_note(const Demand& demand, const Occupancy& now) {
  std::string note =
      sprint("at {} threads the limit is {}", demand.block_size, replace_all(now.limiter, "_", " "));
  if (const auto step = register_steps(demand).up) {
    note += sprint("; {} fewer {} a block", demand.registers - step->amount,
                   demand.registers - step->amount == 1 ? "register gains" : "registers gain");
  } else if (const auto shared = shared_memory_steps(demand).up) {
    note +=
        sprint("; {} bytes less gain a block", demand.static_shared + demand.dynamic_shared - shared->amount);
  }
  return note;
}

std::vector<std::string> callee_notes(const Kernel& kernel) {
  const auto bytes = [](const Callee* c) { return c->spill_stores.value_or(0) + c->spill_loads.value_or(0); };
  std::vector<const Callee*> spilling;
  for (const Callee& callee : kernel.callees) {
    if (bytes(&callee) > 0) {
      spilling.push_back(&callee);
    }
  }
  std::ranges::stable_sort(spilling, std::greater(), bytes);
  spilling.resize(std::min<std::size_t>(spilling.size(), 3));
  std::vector<std::string> names;
  names.reserve(spilling.size());
  Labels labels;
  for (const Callee* callee : spilling) {
    labels.add(names.emplace_back(demangle(callee->symbol)));
  }
  std::vector<std::string> notes;
  for (const Callee* callee : spilling) {
    // In a whole program, only a function that needs the calling convention has a frame of its own.
    const bool saves = !kernel.provisional && !kernel.linked && !kernel.debug && callee->stack_frame > 0;
    notes.push_back(sprint(
        "{} bytes of stores and {} of loads are in {}, which it calls{}", callee->spill_stores.value_or(0),
        callee->spill_loads.value_or(0), labels.of(demangle(callee->symbol)),
        callee->recursive
            ? "; that function is recursive, and ptxas counts the registers that it saves as spills"
        : saves
            ? "; ptxas counts the registers that a recursive or indirectly called function saves as spills"
            : ""));
  }
  if (kernel.is_function) {
    notes.emplace_back("it cannot be tied to a kernel here, so it is judged by itself; a rule can name it");
  }
  return notes;
}

} // namespace

Location place_of(const Kernel& kernel) {
  // A library kernel's line is in a toolkit header; the user's own file is the better place to point at.
  const bool own_line =
      kernel.location && (kernel.triton || kernel.source.empty() || kernel.source.starts_with('/') ||
                          !kernel.location->file.starts_with('/'));
  return own_line ? *kernel.location : Location{kernel.source};
}

Finding finding_about(const Kernel& kernel, Finding::Kind kind, std::string_view predicate) {
  return {.kind = kind,
          .kernel = &kernel,
          .place = place_of(kernel),
          .arch = kernel.arch,
          .predicate = std::string(predicate)};
}

Finding advisory_finding(const Kernel& kernel, std::string_view code, std::string_view remark) {
  const auto own = std::ranges::find(kernel.advisories, code, &Advisory::code);
  const bool is_own = own != kernel.advisories.end();
  std::string text = is_own && !own->text.empty() ? ": " + own->text : "";
  text = text.substr(0, std::min(text.rfind(" in the function '"), text.rfind(" in function '")));
  return finding_about(kernel, Finding::Kind::advisory,
                       printable(sprint("{} the ptxas advisory {}{}{}", is_own ? "has" : "is in a file with",
                                        code, remark, text)));
}

void write_messages(Verdict& verdict) {
  for (Finding& finding : verdict.findings) {
    if (const Kernel* kernel = finding.kernel) {
      finding.label = verdict.labels.of(kernel->name);
      finding.pattern = verdict.labels.for_command(kernel->name);
      finding.stops_launch |= finding.kind == Finding::Kind::launch && finding.is_error;
      finding.message = sprint("{}{} {}", kernel->is_function ? "the device function " : "",
                               label_with_arch(finding.label, kernel->arch), finding.predicate);
    }
  }
}

std::vector<std::string> metric_notes(const Kernel& kernel, const Assessment& assessment,
                                      const Metric& metric, double wanted) {
  if (metric.is_spill) {
    return callee_notes(kernel);
  }
  std::string note;
  if (assessment.demand && assessment.occupancy && metric.is_minimum()) {
    note = step_note(*assessment.demand, *assessment.occupancy);
  } else if (assessment.demand) {
    Demand within = *assessment.demand;
    if (metric.id == MetricId::shared_memory) {
      within.set_shared_memory(static_cast<std::int64_t>(wanted));
      note = cost_note(*assessment.demand, within);
    }
    for (const auto& [id, field] : {std::pair(MetricId::registers, &Demand::registers),
                                    std::pair(MetricId::barriers, &Demand::barriers)}) {
      if (id == metric.id) {
        within.*field = static_cast<std::int64_t>(wanted);
        note = cost_note(*assessment.demand, within);
      }
    }
  }
  return note.empty() ? std::vector<std::string>() : std::vector{note};
}

std::vector<Remark> holder_remarks(const Kernel& kernel) {
  if (!kernel.code) {
    return {};
  }
  std::vector<Remark> remarks;
  for (const Holder& holder : kernel.code->holders) {
    remarks.push_back(
        {holder.place, sprint("this line holds {} of the {} live registers: {}", holder.registers,
                              kernel.code->live_registers.value_or(0), printable(holder.text))});
  }
  return remarks;
}

std::string unknown_cause(const Kernel& kernel, const Assessment& assessment, const Metric& metric) {
  if (metric.is_minimum()) {
    return assessment.demand ? "it needs a block size: set block_size, or give the kernel __launch_bounds__"
                             : "the limits of its architecture are not known";
  }
  if (metric.id == MetricId::stack && (kernel.stack_frame || kernel.linked)) {
    return "recursion or an indirect call leaves it without a bound";
  }
  if (metric.id == MetricId::code_size) {
    return "it is read from the object, and there was none to read";
  }
  if (metric.is_spill && kernel.binary_read) {
    return "ptxas gave no usable count, and a binary does not mark every spill";
  }
  return "the input does not give it";
}

} // namespace kb
