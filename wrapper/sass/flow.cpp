#include "sass/flow.hpp"

#include <algorithm>

// A backward branch alone is not a loop: ptxas moves rare paths to the end, from where they jump back. So a
// loop is a strongly connected component, and the loops inside it are the components that are left once the
// edges to its entries are taken away.

namespace kb::sass {

namespace {

/// Each level costs a pass over its blocks, and real code stays far below this.
constexpr int k_max_loop_depth = 64;

bool ends_block(const Instruction& instruction) {
  const Operation operation = instruction.operation;
  return operation == Operation::branch || operation == Operation::indirect_branch ||
         operation == Operation::ret || operation == Operation::exit || operation == Operation::trap;
}

/// A jump from one instruction of the function to another.
struct Jump {
  Index from;
  Index to;
};

/// In the order of the code. Jumps out of the function are left out.
std::vector<Jump> find_jumps(std::span<const Instruction> instructions, std::uint64_t offset,
                             std::span<const JumpTable> tables, bool& complete) {
  std::vector<Jump> jumps;
  const auto add = [&](Index from, std::uint64_t target) {
    if (const std::uint64_t to = (target - offset) / k_instruction_size; to < instructions.size()) {
      jumps.push_back({from, static_cast<Index>(to)});
    }
  };
  for (Index index = 0; index < instructions.size(); ++index) {
    if (instructions[index].operation == Operation::branch) {
      add(index, static_cast<std::uint64_t>(instructions[index].target));
    } else if (instructions[index].operation == Operation::indirect_branch) {
      const std::uint64_t branch = offset + index * k_instruction_size;
      const auto table = std::ranges::lower_bound(tables, branch, {}, &JumpTable::branch);
      if (table == tables.end() || table->branch != branch) {
        complete = false;
        continue;
      }
      std::ranges::for_each(table->targets, [&](std::uint64_t target) { add(index, target); });
    }
  }
  return jumps;
}

void split_into_blocks(std::span<const Instruction> instructions, const std::vector<Jump>& jumps,
                       Flow& flow) {
  std::vector<bool> is_target(instructions.size());
  for (const Jump& jump : jumps) {
    is_target[jump.to] = true;
  }
  flow.block_of.resize(instructions.size());
  for (Index index = 0; index < instructions.size(); ++index) {
    if (index == 0 || is_target[index] || ends_block(instructions[index - 1])) {
      flow.blocks.push_back({.first = index});
    }
    flow.blocks.back().end = index + 1;
    flow.block_of[index] = static_cast<Index>(flow.blocks.size() - 1);
  }
}

Graph find_edges(std::span<const Instruction> instructions, const std::vector<Jump>& jumps,
                 const Flow& flow) {
  Graph edges(flow.blocks.size());
  for (const Jump& jump : jumps) {
    edges[flow.block_of[jump.from]].push_back(flow.block_of[jump.to]);
  }
  for (Index block = 0; block < edges.size(); ++block) {
    std::vector<Index>& successors = edges[block];
    std::ranges::sort(successors);
    successors.erase(std::unique(successors.begin(), successors.end()), successors.end());
    const Instruction& last = instructions[flow.blocks[block].end - 1];
    if (block + 1 < edges.size() && (!ends_block(last) || last.conditional)) {
      std::erase(successors, block + 1);
      successors.push_back(block + 1);
    }
  }
  return edges;
}

/// Whether a block of the loop can be reached from outside it. Its blocks must have it as their innermost.
bool is_entry(const Flow& flow, Index loop, Index block) {
  return block == 0 || std::ranges::any_of(flow.blocks[block].predecessors, [&](Index from) {
           return flow.blocks[from].loop != loop && flow.blocks[from].reachable;
         });
}

void add_loop(Flow& flow, std::vector<Index> blocks, Index parent) {
  const auto index = static_cast<Index>(flow.loops.size());
  for (const Index block : blocks) {
    flow.blocks[block].loop = index;
  }
  const auto enters = [&](Index block) { return is_entry(flow, index, block); };
  const auto entry = std::ranges::find_if(blocks, enters);
  Loop loop{.header = entry == blocks.end() ? blocks.front() : *entry, .parent = parent};
  loop.depth = parent == k_none ? 1 : flow.loops[parent].depth + 1;
  loop.irreducible = std::ranges::count_if(blocks, enters) > 1;
  loop.blocks = std::move(blocks);
  flow.loops.push_back(std::move(loop));
}

/// The edges within a loop, but for those to its entries. Nodes are places in the loop's list of blocks.
Graph body_of(const Flow& flow, Index index) {
  const Loop& loop = flow.loops[index];
  Graph body(loop.blocks.size());
  for (Index to = 0; to < loop.blocks.size(); ++to) {
    if (loop.blocks[to] == loop.header || is_entry(flow, index, loop.blocks[to])) {
      continue;
    }
    for (const Index from : flow.blocks[loop.blocks[to]].predecessors) {
      if (flow.blocks[from].loop == index) {
        body[std::ranges::lower_bound(loop.blocks, from) - loop.blocks.begin()].push_back(to);
      }
    }
  }
  return body;
}

void find_loops(const Graph& edges, Flow& flow) {
  for (std::vector<Index>& blocks : find_cycles(edges)) {
    // Where edges are missing, code that seems out of reach may well run.
    if (flow.blocks[blocks.front()].reachable || !flow.complete) {
      add_loop(flow, std::move(blocks), k_none);
    }
  }
  for (Index outer = 0; outer < flow.loops.size(); ++outer) {
    if (flow.loops[outer].depth == k_max_loop_depth || flow.loops[outer].blocks.size() == 1) {
      continue;
    }
    for (std::vector<Index>& blocks : find_cycles(body_of(flow, outer))) {
      for (Index& block : blocks) {
        block = flow.loops[outer].blocks[block];
      }
      add_loop(flow, std::move(blocks), outer);
    }
  }
}

} // namespace

int Flow::depth_of(Index instruction) const {
  const Index loop = loop_of(instruction);
  return loop == k_none ? 0 : loops[loop].depth;
}

bool Flow::holds(Index loop, Index block) const {
  Index inner = blocks[block].loop;
  while (inner != k_none && inner != loop) {
    inner = loops[inner].parent;
  }
  return inner != k_none;
}

bool Flow::dominates(Index dominator, Index block) const {
  while (block != k_none && block != dominator) {
    block = blocks[block].dominator;
  }
  return block != k_none;
}

Flow find_flow(std::span<const Instruction> instructions, std::uint64_t offset,
               std::span<const JumpTable> tables) {
  Flow flow;
  if (instructions.empty()) {
    return flow;
  }
  const std::vector<Jump> jumps = find_jumps(instructions, offset, tables, flow.complete);
  split_into_blocks(instructions, jumps, flow);
  Graph edges = find_edges(instructions, jumps, flow);
  flow.order = reverse_postorder(edges, 0);
  const std::vector<Index> dominators = find_dominators(edges, flow.order);
  for (Index block = 0; block < edges.size(); ++block) {
    flow.blocks[block].dominator = dominators[block];
    flow.blocks[block].reachable = block == 0 || dominators[block] != k_none;
    for (const Index successor : edges[block]) {
      flow.blocks[successor].predecessors.push_back(block);
    }
  }
  find_loops(edges, flow);
  for (Index block = 0; block < edges.size(); ++block) {
    flow.blocks[block].successors = std::move(edges[block]);
  }
  return flow;
}

// The dominators of the reversed graph, from one more node that stands for every way out.
std::vector<Index> find_post_dominators(const Flow& flow) {
  const auto outside = static_cast<Index>(flow.blocks.size());
  Graph reverse(flow.blocks.size() + 1);
  for (Index block = 0; block < outside; ++block) {
    reverse[block] = flow.blocks[block].predecessors;
    if (flow.blocks[block].successors.empty()) {
      reverse[outside].push_back(block);
    }
  }
  std::vector<Index> post_dominators = find_dominators(reverse, reverse_postorder(reverse, outside));
  post_dominators.pop_back();
  std::ranges::replace(post_dominators, outside, k_none);
  return post_dominators;
}

} // namespace kb::sass
