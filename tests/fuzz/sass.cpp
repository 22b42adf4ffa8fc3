#include "hazards/hazards.hpp"
#include "hazards/time_split.hpp"
#include "sass/held.hpp"
#include "sass/profile.hpp"

#include <cstdlib>

// The first byte picks the architecture, the second where an embedded function starts (255 for none), and the
// third and fourth a jump table's branch and target. The rest is code; in the seeds, that of
// tests/kernels/cures.cu.

namespace {

using namespace kb::sass;

void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

void check_flow(const Function& function) {
  const Flow& flow = function.flow;
  require(find_post_dominators(flow).size() == flow.blocks.size());
  for (const Index block : flow.order) {
    require(flow.dominates(0, block));
  }
  for (Index loop = 0; loop < flow.loops.size(); ++loop) {
    const Loop& it = flow.loops[loop];
    for (const Index block : it.blocks) {
      require(flow.holds(loop, block));
    }
    require(it.parent == k_none || (it.parent < loop && flow.holds(it.parent, it.header)));
  }
  find_mix(function);
}

void check_liveness(const Code& code) {
  const auto liveness = find_liveness(code);
  if (!liveness) {
    return;
  }
  int total = 0;
  for (const Held& held : find_held(code, *liveness)) {
    total += held.registers;
  }
  require(total == liveness->peak);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t header = 4;
  constexpr std::array architectures{70, 75, 86, 90, 100, 120, 130};
  if (size < header) {
    return 0;
  }
  const std::string_view bytes(reinterpret_cast<const char*>(data) + header, size - header);
  const std::size_t split = data[1] == UINT8_MAX
                                ? bytes.size()
                                : std::min(bytes.size(), (data[1] + std::size_t{1}) * k_instruction_size);
  const std::vector<JumpTable> tables{{data[2] * k_instruction_size, {0, data[3] * k_instruction_size}}};
  const Section section{.arch = architectures[data[0] % architectures.size()],
                        .code = bytes,
                        .symbols = {{"k", 0, split, false, true}, {"f", split, bytes.size() - split}},
                        .jump_tables = tables};
  Code code{.arch = section.arch, .parameters = {{0x210, 8}, {0x218, 8}, {0x220, 4}}};
  for (const Section::Symbol& symbol : section.symbols) {
    Function& function = code.functions.emplace_back(read_function(section, symbol));
    for (Call& call : function.calls) {
      call.callee = call.name == "k" ? 0 : call.name == "f" ? 1 : k_none;
    }
    check_flow(function);
  }
  check_liveness(code);
  if (code.functions.back().instructions.empty() && code.functions[0].calls.empty()) {
    code.functions.pop_back();
  }
  kb::hazards::analyse({}, code);
  kb::hazards::split_time({}, code, {});
  return 0;
}
