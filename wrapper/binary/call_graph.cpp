#include "binary/call_graph.hpp"

#include "sass/decoder.hpp"
#include "sass/scan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace kb::binary {

namespace {

/// .nv.callgraph is four lists of pairs, each opened by a zero and its negative number.
struct CallLists {
  using Pairs = std::vector<std::pair<std::size_t, std::uint32_t>>;

  Pairs direct;        ///< -1: a function and the symbol that it calls.
  Pairs address_taken; ///< -2: a function and its signature.
  Pairs indirect;      ///< -3: a function and a signature that it calls. (-4 says who takes which address.)
};

CallLists read_call_lists(std::string_view section, const Functions& functions) {
  CallLists lists;
  CallLists::Pairs* list = nullptr;
  for (std::size_t offset = 0; offset < section.size(); offset += 8) {
    const auto symbol = load<std::uint32_t>(section, offset, "the call graph");
    const auto value = load<std::int32_t>(section, offset + 4, "the call graph");
    if (symbol == 0 && value < 0) {
      list = value == -1   ? &lists.direct
             : value == -2 ? &lists.address_taken
             : value == -3 ? &lists.indirect
                           : nullptr;
    } else if (const auto function = functions.of_symbol(symbol); function && list != nullptr) {
      list->emplace_back(*function, value);
    }
  }
  return lists;
}

void add_pointer_calls(const CallLists& lists, sass::Graph& calls) {
  std::map<std::uint32_t, sass::Index> signatures;
  for (const auto& [caller, signature] : lists.indirect) {
    const auto [node, is_new] = signatures.emplace(signature, static_cast<sass::Index>(calls.size()));
    calls.resize(calls.size() + (is_new ? 1 : 0));
    calls[caller].push_back(node->second);
  }
  for (const auto& [target, signature] : lists.address_taken) {
    if (const auto node = signatures.find(signature); node != signatures.end()) {
      calls[node->second].push_back(static_cast<sass::Index>(target));
    }
  }
}

} // namespace

CallGraph::CallGraph(const ElfFile& cubin, const Functions& functions, int arch)
    : m_functions(functions), m_allowance(cubin.allowance()), m_calls(functions.all.size()),
      m_recursive(functions.all.size()), m_has_convention(functions.all.size()) {
  const CallLists lists = read_call_lists(cubin.contents(".nv.callgraph"), functions);
  const auto add_call_to_symbol = [&](std::size_t caller, std::size_t symbol) {
    if (const auto callee = functions.of_symbol(symbol)) {
      add_call(caller, *callee);
    }
  };
  for (const auto& [caller, symbol] : lists.direct) {
    add_call_to_symbol(caller, symbol);
  }
  for (std::size_t index = 0; index < functions.all.size(); ++index) {
    // Whole-program cubins of CUDA 12.0 have no call graph, but do list these.
    for (const std::uint32_t symbol : functions.all[index].externals) {
      add_call_to_symbol(index, symbol);
    }
    add_embedded_calls(index, arch);
  }
  if (!std::ranges::all_of(m_calls, &sass::Graph::value_type::empty)) {
    for (const std::vector<sass::Index>& cycle : sass::find_cycles(m_calls)) {
      std::ranges::for_each(cycle, [&](sass::Index function) { m_recursive[function] = true; });
    }
  }
  for (std::size_t index = 0; index < functions.all.size(); ++index) {
    if (m_recursive[index]) {
      m_has_convention[functions.all[index].owner] = true;
    }
  }
  add_pointer_calls(lists, m_calls);
  m_reached_in.resize(m_calls.size());
}

void CallGraph::add_call(std::size_t caller, std::size_t callee) {
  m_calls[caller].push_back(static_cast<sass::Index>(callee));
}

// No table lists the calls within a section. The owner reaches all that is embedded in it; only the code
// shows which of those functions are recursive.
void CallGraph::add_embedded_calls(std::size_t owner, int arch) {
  const std::vector<Function>& all = m_functions.all;
  const std::vector<std::size_t>& embedded = all[owner].embedded;
  if (std::ranges::all_of(embedded, [&](std::size_t index) { return all[index].internal; })) {
    return;
  }
  std::ranges::for_each(embedded, [&](std::size_t callee) { add_call(owner, callee); });
  if (!sass::can_decode(arch)) {
    return;
  }
  std::set<std::size_t> only_pointed_at(embedded.begin(), embedded.end());
  bool through_pointer = false;
  const auto scan = [&](std::size_t caller) {
    const sass::CallTargets calls = sass::find_call_targets(all[caller].code, arch);
    through_pointer |= calls.through_pointer;
    for (const std::int64_t target : calls.offsets) {
      const std::uint64_t offset = all[caller].offset + static_cast<std::uint64_t>(target);
      if (const std::size_t callee = m_functions.at(owner, offset);
          callee != owner && all[callee].offset == offset) {
        add_call(caller, callee);
        only_pointed_at.erase(callee);
      }
    }
  };
  scan(owner);
  std::ranges::for_each(embedded, scan);
  m_has_convention[owner] = through_pointer || !only_pointed_at.empty();
}

bool CallGraph::may_follow_convention(std::size_t function) const {
  const Function& entry = m_functions.all[function];
  return entry.kind == Function::Kind::embedded ? entry.frame > 0 || m_has_convention[entry.owner]
                                                : entry.kind == Function::Kind::standalone;
}

std::vector<std::size_t> CallGraph::callees_of(std::size_t kernel) {
  const std::size_t search = ++m_searches;
  std::vector<std::size_t> reached;
  const auto follow = [&](std::size_t caller) {
    m_allowance.spend(m_calls[caller].size());
    for (const std::size_t node : m_calls[caller]) {
      // A kernel that is launched from the device has its own registers and stack.
      const bool is_kernel =
          node < m_functions.all.size() && m_functions.all[node].kind == Function::Kind::kernel;
      if (!is_kernel && std::exchange(m_reached_in[node], search) != search) {
        reached.push_back(node);
      }
    }
  };
  follow(kernel);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    follow(reached[next]);
  }
  std::erase_if(reached, [&](std::size_t node) { return node >= m_functions.all.size(); });
  std::ranges::sort(reached);
  return reached;
}

} // namespace kb::binary
