#include "sass/liveness.hpp"

#include <algorithm>

// A register is live where it may have been written and may yet be read. The second half is the usual
// backward pass. The first matters for guarded writes, which end no live range: without it, a register that
// is only ever written under a guard would seem live from the function's start.

namespace kb::sass {

namespace {

void insert(RegisterSet& set, const Operand& operand) {
  if (operand.kind == Operand::Kind::reg) {
    for (std::size_t part = 0; part < operand.count; ++part) {
      set[operand.value + part] = true;
    }
  }
}

/// What an instruction, a block or a whole function does to the registers.
struct Effect {
  RegisterSet reads;  ///< Before it writes them.
  RegisterSet writes; ///< On some path.
  RegisterSet kills;  ///< Their old values are not needed afterwards.
};

/// A function, as its callers see it.
struct Summary {
  Effect effect;
  int peak = 0;
};
using Summaries = std::vector<std::optional<Summary>>;

/// Under the calling convention, R0 and R3 to R15 are the callee's to overwrite.
constexpr RegisterSet k_scratch_registers(0xfff9);

/// Whether the two instructions run on complementary lanes, if the guard is not written between them.
bool have_opposite_guards(const Instruction& one, const Instruction& other) {
  return one.guard.kind == other.guard.kind && one.guard.value == other.guard.value &&
         one.guard.negated != other.guard.negated;
}

bool writes_guard_of(const Instruction& instruction, const Instruction& guarded) {
  return std::ranges::any_of(instruction.results, [&](const Operand& result) {
    return result.kind == guarded.guard.kind && guarded.guard.value - result.value < result.count;
  });
}

class Analysis {
public:
  Analysis(const Code& code, Index function, const Summaries& summaries)
      : m_code(code), m_function(code.functions[function]), m_flow(m_function.flow), m_summaries(summaries),
        m_effects(m_function.instructions.size()), m_blocks(m_flow.blocks.size()) {
    read_effects();
    for (const Index block : m_flow.order) {
      m_blocks[block] = effect_of_block(m_flow.blocks[block]);
    }
    find_needed();
    find_written();
    count();
  }

  Summary summary() const {
    Summary summary{.effect = {.reads = m_needed.front()}, .peak = m_result.peak};
    for (const Effect& block : m_blocks) {
      summary.effect.writes |= block.writes;
    }
    summary.effect.kills = summary.effect.writes;
    return summary;
  }

  Liveness take_result() { return std::move(m_result); }

private:
  void read_effects() {
    auto call = m_function.calls.begin();
    for (Index index = 0; index < m_effects.size(); ++index) {
      const Instruction& instruction = m_function.instructions[index];
      Effect& effect = m_effects[index];
      for_each_input(instruction, [&](const Operand& input) { insert(effect.reads, input); });
      for (const Operand& result : instruction.results) {
        insert(effect.writes, result);
      }
      if (call != m_function.calls.end() && call->instruction == index) {
        add_call(*call++, effect);
        m_result.overwritten.push_back(effect.writes);
      }
      if (!instruction.guarded()) {
        effect.kills = effect.writes;
      }
    }
    for (Index index = 0; index < m_effects.size(); ++index) {
      if (m_function.instructions[index].guarded() && m_effects[index].writes.any()) {
        m_effects[index].kills = completed_by_twin(index);
      }
    }
  }

  const Summary* summary_of(const Call& call) const {
    return call.callee != k_none && m_summaries[call.callee] ? &*m_summaries[call.callee] : nullptr;
  }

  /// A private copy shares its caller's registers freely; all other functions follow the convention.
  bool shares_registers(const Call& call) const {
    return summary_of(call) != nullptr && m_code.functions[call.callee].embedded;
  }

  void add_call(const Call& call, Effect& effect) const {
    if (shares_registers(call)) {
      effect.reads |= summary_of(call)->effect.reads;
      effect.writes |= summary_of(call)->effect.writes;
    } else {
      effect.reads |= arguments_of(call.instruction);
      effect.writes |= k_scratch_registers;
    }
  }

  /// What the call's block writes since the call before, and does not read itself, is there for the callee.
  RegisterSet arguments_of(Index call) const {
    RegisterSet arguments;
    RegisterSet read;
    const Index first = m_flow.blocks[m_flow.block_of[call]].first;
    for (Index index = call; index > first; --index) {
      if (m_function.instructions[index - 1].operation == Operation::call) {
        break;
      }
      arguments |= m_effects[index - 1].writes & ~read;
      read |= m_effects[index - 1].reads;
    }
    return arguments;
  }

  /// What a guarded instruction writes, and one soon after it writes under the opposite guard.
  RegisterSet completed_by_twin(Index first) const {
    constexpr Index reach = 128;
    const Instruction& guarded = m_function.instructions[first];
    const Index end = std::min(m_flow.blocks[m_flow.block_of[first]].end, first + reach);
    RegisterSet open = m_effects[first].writes;
    RegisterSet completed;
    for (Index index = first + 1; index < end && open.any(); ++index) {
      if (writes_guard_of(m_function.instructions[index - 1], guarded)) {
        break;
      }
      const Instruction& later = m_function.instructions[index];
      if (later.guard != guarded.guard) {
        open &= ~m_effects[index].reads;
      }
      if (!later.guarded() || have_opposite_guards(later, guarded)) {
        completed |= open & m_effects[index].writes;
        open &= ~m_effects[index].writes;
      }
    }
    return completed;
  }

  Effect effect_of_block(const Block& block) const {
    Effect sum;
    for (Index index = block.first; index < block.end; ++index) {
      sum.reads |= m_effects[index].reads & ~sum.kills;
      sum.writes |= m_effects[index].writes;
      sum.kills |= m_effects[index].kills;
    }
    return sum;
  }

  RegisterSet needed_after(Index block) const {
    RegisterSet needed;
    for (const Index successor : m_flow.blocks[block].successors) {
      needed |= m_needed[successor];
    }
    return needed;
  }

  void find_needed() {
    m_needed.resize(m_blocks.size());
    for (bool changed = true; changed;) {
      changed = false;
      for (auto block = m_flow.order.rbegin(); block != m_flow.order.rend(); ++block) {
        const RegisterSet needed = m_blocks[*block].reads | (needed_after(*block) & ~m_blocks[*block].kills);
        changed |= needed != m_needed[*block];
        m_needed[*block] = needed;
      }
    }
  }

  void find_written() {
    m_written.resize(m_blocks.size());
    // A kernel starts with nothing in its registers, and any other function with its arguments.
    if (!m_function.is_kernel) {
      m_written.front() = m_needed.front();
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (const Index block : m_flow.order) {
        const RegisterSet written = m_written[block] | m_blocks[block].writes;
        for (const Index successor : m_flow.blocks[block].successors) {
          changed |= (written & ~m_written[successor]).any();
          m_written[successor] |= written;
        }
      }
    }
  }

  void count() {
    m_result.counts.resize(m_effects.size());
    m_result.entering.resize(m_blocks.size());
    std::vector<RegisterSet> needed;
    for (const Index block : m_flow.order) {
      m_result.entering[block] = m_needed[block] & m_written[block];
      count_block(block, needed);
    }
  }

  /// `needed` is working space: what is needed after each instruction.
  void count_block(Index number, std::vector<RegisterSet>& needed) {
    const Block& block = m_flow.blocks[number];
    needed.resize(block.end - block.first);
    RegisterSet later = needed_after(number);
    for (Index index = block.end; index-- > block.first;) {
      needed[index - block.first] = later;
      later = m_effects[index].reads | (later & ~m_effects[index].kills);
    }
    RegisterSet written = m_written[number];
    for (Index index = block.first; index < block.end; ++index) {
      const Effect& effect = m_effects[index];
      const RegisterSet& after = needed[index - block.first];
      if (m_function.instructions[index].operation == Operation::call) {
        count_call(index, after & ~effect.writes & written, effect.reads & written);
      } else {
        const RegisterSet live = with_stack_pointer(effect.reads | effect.writes | (after & written));
        record(index, live, static_cast<int>(live.count()));
      }
      written |= effect.writes;
    }
  }

  void count_call(Index index, const RegisterSet& kept, const RegisterSet& arguments) {
    const Call& call = *std::ranges::lower_bound(m_function.calls, index, {}, &Call::instruction);
    const RegisterSet own = with_stack_pointer(kept | arguments);
    const int callee_peak = summary_of(call) != nullptr ? summary_of(call)->peak : 0;
    // Under the convention, a callee saves what it needs of the registers that are kept.
    RegisterSet beside_callee = shares_registers(call) ? kept & ~arguments : RegisterSet();
    beside_callee[k_stack_pointer] = false;
    const int within_callee = callee_peak + static_cast<int>(beside_callee.count());
    const int count = std::max(static_cast<int>(own.count()), within_callee);
    record(index, own, std::min(count, static_cast<int>(k_register_count)));
  }

  static RegisterSet with_stack_pointer(RegisterSet set) {
    set[k_stack_pointer] = true;
    return set;
  }

  void record(Index index, const RegisterSet& live, int count) {
    m_result.counts[index] = count;
    if (count > m_result.peak ||
        (count == m_result.peak && m_flow.depth_of(index) > m_flow.depth_of(m_result.peak_at))) {
      m_result.peak = count;
      m_result.peak_at = index;
      m_result.at_peak = live;
    }
  }

  const Code& m_code;
  const Function& m_function;
  const Flow& m_flow;
  const Summaries& m_summaries;
  std::vector<Effect> m_effects;      ///< For each instruction.
  std::vector<Effect> m_blocks;       ///< For each block, as are the next two.
  std::vector<RegisterSet> m_needed;  ///< On entry: may yet be read.
  std::vector<RegisterSet> m_written; ///< On entry: may have been written.
  Liveness m_result;
};

/// The first function and those that it calls, callers first but for recursion.
std::vector<Index> call_order(const Code& code) {
  Graph calls(code.functions.size());
  for (Index caller = 0; caller < calls.size(); ++caller) {
    for (const Call& call : code.functions[caller].calls) {
      if (call.callee != k_none) {
        calls[caller].push_back(call.callee);
      }
    }
  }
  return reverse_postorder(calls, 0);
}

} // namespace

std::optional<Liveness> find_liveness(const Code& code) {
  if (code.functions.empty()) {
    return std::nullopt;
  }
  const std::vector<Index> order = call_order(code);
  if (!std::ranges::all_of(order, [&](Index function) { return code.functions[function].understood; })) {
    return std::nullopt;
  }
  Summaries summaries(code.functions.size());
  for (std::size_t place = order.size() - 1; place > 0; --place) {
    summaries[order[place]] = Analysis(code, order[place], summaries).summary();
  }
  Liveness liveness = Analysis(code, 0, summaries).take_result();
  liveness.lower_bound = std::ranges::any_of(order, [&](Index function) {
    return std::ranges::count(code.functions[function].calls, k_none, &Call::callee) > 0;
  });
  return liveness;
}

} // namespace kb::sass
