#pragma once

#include "sass/function.hpp"
#include "timing/value.hpp"

// What can be said of a kernel's code without running it. Each instruction of the kernel and of what it calls
// is a site, and sites and loops are numbered through all the functions.

namespace kb::timing {

/// What a call leads to.
enum class Callee : std::uint8_t {
  user, ///< A function that was not inlined.
  pointer,
  report,    ///< printf, or a failed assert.
  heap,      ///< malloc or free.
  division,  ///< The compiler's routine for 64-bit integers.
  slow_path, ///< The part of a maths routine for unusual arguments.
  routine,   ///< Any other of the compiler's.
};

Callee kind_of(std::string_view name);

/// The call that the instruction makes, or null.
const sass::Call* call_at(const sass::Function& function, Index at);

struct LoopOutline {
  std::vector<Index> steps; ///< Its own blocks and the headers of the loops just inside it, in running order.
  Index size = 0;           ///< Its instructions, without those of the loops inside it.
  bool is_innermost = true;
  bool has_barrier = false;
  bool retries = false; ///< Until a compare-and-swap succeeds.
  bool polls = false;   ///< It does nothing but wait for another thread.
};

struct FunctionOutline {
  Index first_site = 0;
  Index first_loop = 0;
  std::vector<Index> steps;  ///< As of a loop.
  std::vector<bool> fails;   ///< For each block, whether it leads only to a trap or a failed assert.
  std::vector<bool> reports; ///< Whether it does that, or prints.
};

struct Outline {
  explicit Outline(const sass::Code& kernel);

  const sass::Code& code;
  std::vector<FunctionOutline> functions;
  std::vector<LoopOutline> loops;
  std::vector<const Instruction*> instructions; ///< For each site.
  std::size_t registers = 0;                    ///< One more than the highest that is named.
  std::size_t uniform_registers = 0;
  std::array<bool, 3> reads_thread{}; ///< x, y and z.
  std::array<bool, 3> reads_block{};
  std::array<bool, 3> reads_block_size{};
};

} // namespace kb::timing
