#pragma once

#include "sass/graph.hpp"
#include "sass/instruction.hpp"

#include <span>
#include <vector>

// The flow of control within one function. Instructions, blocks and loops are named by their place in their
// vectors. sass/function.hpp puts it together with the instructions and their source lines.

namespace kb::sass {

/// Instructions that run one after another. A call does not end a block.
struct Block {
  Index first = 0;
  Index end = 0;                 ///< One past the last instruction.
  std::vector<Index> successors; ///< The next block, if it can fall through, comes last.
  std::vector<Index> predecessors;
  Index dominator = k_none; ///< The immediate one; none for the entry and for blocks that are not reached.
  Index loop = k_none;      ///< The innermost that holds it.
  bool reachable = false;
};

/// Blocks that can all reach each other.
struct Loop {
  Index header = 0; ///< The block that it is entered at; of several, the first.
  Index parent = k_none;
  int depth = 1;
  bool irreducible = false;  ///< It has more than one entry.
  std::vector<Index> blocks; ///< In the order of the code, with those of the loops inside it.
};

struct Flow {
  std::vector<Block> blocks;   ///< In the order of the code; the first is the entry.
  std::vector<Index> order;    ///< The reachable blocks in reverse postorder.
  std::vector<Loop> loops;     ///< Each after its parent.
  std::vector<Index> block_of; ///< For each instruction.
  bool complete = true;        ///< False if some jump's targets are unknown, so that edges may be missing.

  /// The innermost loop that holds the instruction, or k_none.
  Index loop_of(Index instruction) const { return blocks[block_of[instruction]].loop; }
  /// How many loops hold the instruction.
  int depth_of(Index instruction) const;
  /// Whether the block is in that loop, or in one inside it.
  bool holds(Index loop, Index block) const;
  /// Whether every path from the entry to `block` passes `dominator`. A block dominates itself.
  bool dominates(Index dominator, Index block) const;
};

/// Where an indirect branch may lead. All are in bytes from the start of the section.
struct JumpTable {
  std::uint64_t branch = 0;
  std::vector<std::uint64_t> targets;
};

/// The flow of a function that starts `offset` bytes into its section. `tables` are sorted by branch.
Flow find_flow(std::span<const Instruction> instructions, std::uint64_t offset,
               std::span<const JumpTable> tables);

/// For each block, the nearest other one that all its paths to an exit pass, or k_none. That is where the
/// lanes that part at its end meet again. Lanes that leave by a guarded exit are not waited for.
std::vector<Index> find_post_dominators(const Flow& flow);

} // namespace kb::sass
