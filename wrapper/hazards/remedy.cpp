#include "hazards/remedy.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

/// Above this part of its slots, the arithmetic leaves little else to remove.
constexpr double k_mostly_arithmetic = 0.6;
/// With more loads than this for each multiply-add, their unit is the slower one.
constexpr double k_many_loads = 0.25;
constexpr double k_least_reuse = 4;

struct Remedy {
  double Cost::*unit;
  std::string_view text;
};

constexpr std::string_view k_index_remedy =
    "simplify the index arithmetic: keep it to 32 bits, move it out of loops, and make sizes constants.";

constexpr auto k_remedies = std::to_array<Remedy>({
    {&Cost::issue, "run fewer instructions: move work out of the costliest lines' loops, or let each thread "
                   "do more of the data, so that its set-up is paid less often."},
    {&Cost::integer, k_index_remedy},
    {&Cost::multiply, k_index_remedy},
    {&Cost::fp64, "use floats wherever their precision will do."},
    {&Cost::special, "use fewer divisions, roots, exponentials and conversions; compute once what repeats."},
    {&Cost::tensor, "the tensor cores set its pace, so only a narrower type or less work is faster."},
    {&Cost::l1, "make fewer accesses: keep values in registers, and move 16 bytes at once."},
    {&Cost::l2, "let each block use more of what it fetches: give it a larger tile, in shared memory."},
    {&Cost::dram,
     "only moving fewer bytes is faster: use a narrower type, or merge it with the kernel before "
     "or after it."},
    {&Cost::waiting, "give the GPU more to do while it waits: start several loads before using the first, or "
                     "fit more warps on an SM."},
    {&Cost::launch, "each block does very little, so give each thread several elements."},
    {&Cost::stall, "let fewer threads meet at one address or fence: combine their results first."},
});

template <class Test>
double runs_of(const Profile& profile, const Test& test) {
  double runs = 0;
  for (const Site& site : profile.sites) {
    runs += test(site) ? site.runs : 0;
  }
  return runs;
}

/// Empty unless the kernel loads again and again what it could keep, as a plain matrix product does.
std::string remedy_by_reuse(const Profile& profile) {
  const double products = runs_of(profile, [](const Site& site) { return site.is(Operation::ffma); });
  const double from_global = runs_of(
      profile, [](const Site& site) { return site.is(Operation::load) && site.uses_global_memory(); });
  const double loads = from_global + runs_of(profile, [](const Site& site) {
                         return site.is(Operation::load) && site.is_in(Space::shared);
                       });
  const double words_in = profile.totals.bytes_in / (4 * timing::k_lanes);
  if (products < k_least_reuse * words_in || products == 0 || loads < k_many_loads * products ||
      loads > k_least_reuse * products) {
    return "";
  }
  return sprint("it makes {:.1f} loads for each multiply-add, and other threads load the same data. Let each "
                "thread compute a tile of results, such as 4 x 4, so that a loaded value serves several{}.",
                loads / products, 2 * from_global > loads ? ", and stage the inputs in shared memory" : "");
}

/// Empty unless it is known that the launch is too small for the GPU.
std::string remedy_by_launch(const Profile& profile) {
  const timing::Setting& setting = profile.setting;
  const Board& board = machine_for(profile.outline->code.arch).board;
  if (!setting.is_grid_known) {
    return "";
  }
  if (timing::time_of(profile) < 2 * measured::k_launch) {
    return "starting the kernel takes longer than its work, so merge it with its neighbours, or use a CUDA "
           "graph.";
  }
  return setting.blocks() < board.multiprocessors
             ? sprint("its grid has work for only {} of a large GPU's {} SMs, so split it into more blocks.",
                      setting.blocks(), board.multiprocessors)
             : "";
}

} // namespace

std::string remedy_for_bound(const Profile& profile) {
  const Cost& total = profile.totals.cost;
  const auto bound = timing::bound_of(profile).part;
  if (is_stub(profile)) {
    return "";
  }
  if (std::string text = remedy_by_launch(profile); !text.empty()) {
    return text;
  }
  const bool feeds_arithmetic = bound == &Cost::l1 || bound == &Cost::l2 || bound == &Cost::waiting;
  if (std::string text = feeds_arithmetic ? remedy_by_reuse(profile) : ""; !text.empty()) {
    return text;
  }
  const double arithmetic = profile.rates->fp32 * runs_of(profile, [](const Site& site) {
                              return site.instruction->pipe == Pipe::fp32;
                            });
  if (bound == &Cost::issue && arithmetic > k_mostly_arithmetic * total.issue) {
    return sprint(
        "{:.0f}% of its instructions are float arithmetic, so only less of that, or the tensor cores, "
        "would be much faster.",
        100 * arithmetic / total.issue);
  }
  return std::string(std::ranges::find(k_remedies, bound, &Remedy::unit)->text);
}

} // namespace kb::hazards
