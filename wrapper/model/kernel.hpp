#pragma once

#include "model/launch.hpp"

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kb {

/// A measured number. Unknown is empty, never zero.
using Figure = std::optional<std::int64_t>;

/// No figure that we read may be larger, so that sums and products of figures cannot overflow.
constexpr std::int64_t k_max_figure = std::int64_t{1} << 40;

/// A device function that a kernel calls, directly or not.
struct Callee {
  std::string symbol;
  Figure spill_stores;
  Figure spill_loads;
  Figure stack_frame;
  Figure registers;       ///< Known only where the function was compiled on its own (-rdc, -G).
  bool recursive = false; ///< Known to be on a cycle of calls.

  bool operator==(const Callee&) const = default;
};

/// A numbered performance remark of ptxas, such as C7511.
struct Advisory {
  std::string code;
  std::string text;

  bool operator==(const Advisory&) const = default;
};

struct Location {
  std::string file;
  std::int64_t line = 0;

  bool operator==(const Location&) const = default;
};

/// The bytes of spill instructions that one source line accounts for.
struct SpillSite {
  std::string file;
  std::int64_t line = 0;
  std::int64_t stores = 0;
  std::int64_t loads = 0;
  std::optional<bool> in_loop;

  bool operator==(const SpillSite&) const = default;
};

/// Registers that are live at a kernel's peak, and were made by one source line.
struct Holder {
  Location place;
  std::int64_t registers = 0;
  std::string text; ///< "loaded before the loop at 17 and kept through it"

  bool operator==(const Holder&) const = default;
};

/// What the model expects of curing a hazard.
struct Advice {
  std::int64_t saving = 0; ///< In per cent of the kernel's time; zero if it is not worth advising.
  std::string unless;      ///< What would undo the saving, if it rests on a guess: "its strides are 1".
  std::string cure;        ///< One that was worked out for this code and tried in the model; often empty.

  bool operator==(const Advice&) const = default;
};

/// Where a kernel has a hazard or an asset.
struct HazardSite {
  std::string cause;
  std::int64_t weight = 0;
  std::string detail;
  std::vector<Location> locations; ///< Heaviest first; none if the code has no lines.
  Advice advice;

  bool operator==(const HazardSite&) const = default;
};

/// A kernel's hazards and assets as text; see model/hazard.hpp. There is one summary for each way in which
/// the build compiles the kernel, and none if they cannot be told. Sorted.
using HazardTexts = std::vector<std::string>;

/// What decoding a kernel's machine code has shown.
struct CodeFacts {
  Figure live_registers;       ///< At the peak.
  std::vector<Holder> holders; ///< The largest, if the code has lines.
  HazardTexts hazards;
  std::vector<HazardSite> sites;
  std::vector<HazardSite> light_sites; ///< Of hazards that are too light for a summary.
  std::string digest;                  ///< Of its instructions and those of its callees.
  bool calls_pointer = false;          ///< So some of what it runs is not among these facts.
  std::string parameters;              ///< "8,8,4": the size of each.

  /// Null if the kernel does not have that cause, however light.
  const HazardSite* site_of(std::string_view cause) const;
  bool operator==(const CodeFacts&) const = default;
};

/// Bytes by constant bank, in the order of the banks.
using ConstantBanks = std::vector<std::pair<int, std::int64_t>>;

/// What Triton's cache says of a kernel, besides its machine code.
struct TritonFacts {
  std::int64_t num_warps = 0;
  std::int64_t num_stages = 0;
  std::int64_t num_ctas = 1;
  std::int64_t shared = 0;         ///< The dynamic shared memory of every launch.
  std::int64_t tensor_memory = 0;  ///< In columns.
  std::vector<std::int64_t> tiles; ///< The lengths of its tl.arange calls, rising, each once.
  bool lost_autotuning = false;    ///< It is a candidate that does not run, as another won.

  bool operator==(const TritonFacts&) const = default;
};

/// One kernel as built for one architecture. An empty string is unknown.
struct Kernel {
  std::string symbol;
  std::string name; ///< demangle(symbol); for a Triton kernel, see inputs/triton/names.hpp.
  std::string arch; ///< "sm_90a"
  std::string source;
  std::string toolkit; ///< "13.0"; see model/toolkit.hpp.
  std::string variant;

  Figure registers;
  Figure spill_stores; ///< The kernel's own, as are spill_loads and stack_frame.
  Figure spill_loads;
  Figure stack_frame;
  Figure cumulative_stack;
  Figure shared_memory; ///< Static, without the 1,024-byte reserve; with TritonFacts::shared.
  Figure local_memory;  ///< "lmem", from old toolkits and nvlink.
  Figure barriers;
  Figure code_size;
  Figure launch_bound; ///< Most threads in a block, from __launch_bounds__ or __block_size__.
  Figure register_cap; ///< The limit that ptxas worked under, whichever way it was set.
  std::optional<ConstantBanks> constant_memory;

  std::vector<Callee> callees;
  std::vector<Advisory> advisories;
  std::optional<Location> location;
  std::vector<SpillSite> spill_sites; ///< Most bytes first.
  std::optional<CodeFacts> code;      ///< Empty unless its machine code was decoded.
  std::optional<TritonFacts> triton;
  TimedLaunches launches; ///< What a profile saw.
  std::string
      code_file; ///< The file with its machine code, if a folder, an archive or PTX gave it; not stored.

  bool binary_read = false;        ///< Its machine code was read; otherwise only a report speaks of it.
  bool debug = false;              ///< Built with -G.
  bool provisional = false;        ///< Relocatable code whose figures no device link has settled.
  bool linked = false;             ///< The figures are a device link's.
  bool spills_lower_bound = false; ///< The spills were counted in a binary, which does not mark them all.
  bool slow_trig = false;          ///< The slow path of sin, cos or tan is in code that has a stack.
  bool estimated = false;          ///< Compiled from PTX by the toolkit's ptxas; the driver will use its own.
  bool is_function = false;        ///< A device function compiled on its own, not a kernel.
  bool called = false;             ///< A function that its callers, or a link with none, account for.

  bool lost_autotuning() const { return triton && triton->lost_autotuning; }
  bool operator==(const Kernel&) const = default;
};

enum class Gap : std::uint8_t {
  no_figures,
  partial,       ///< Other figures of the file are there, so a compile says nothing; `check` does.
  awaiting_link, ///< The same, and a device link will close it.
  no_record,     ///< Built without the wrapper.
  not_built,
  provisional, ///< Only in JSON; in memory the kernels themselves say so.
};

/// Code for which we have no figures.
struct Unmeasured {
  std::string source;
  std::string arch;
  std::string reason;
  Gap kind = Gap::no_figures;

  bool operator==(const Unmeasured&) const = default;
};

constexpr const char* k_ptx_only_reason =
    "built as PTX only, so the driver picks its registers at run time; add a real architecture (code=sm_XX)";
constexpr const char* k_unlinked_reason =
    "no device link has settled its figures; run the link (nvcc -dlink) through kernel-budget too, and check "
    "after it. Under the CMake module, build a program that links it, or set CUDA_RESOLVE_DEVICE_SYMBOLS";

/// An advisory that names no kernel.
struct FileAdvisory {
  std::string source;
  std::string arch;
  Advisory advisory;

  bool operator==(const FileAdvisory&) const = default;
};

/// A file or folder of a build that holds device code, or may, and is not judged.
struct LeftOut {
  std::string path;
  std::string reason;

  auto operator<=>(const LeftOut&) const = default;
};

/// What a profile says of a kernel, besides its code.
struct RanKernel {
  TimedLaunches launches;
  bool is_nvidias = false; ///< It is from one of NVIDIA's libraries.
  bool only_tried = false; ///< Each of its launches looked like an autotuner's trial.
  /// These three are from Triton's cache.
  std::optional<TritonFacts> triton;
  std::string name;
  std::string toolkit;

  bool operator==(const RanKernel&) const = default;
};

/// What one or more profiles say.
struct Run {
  /// A symbol, and the hash that names its cubin; that is empty if the code was not kept.
  using Key = std::pair<std::string, std::string>;

  std::int64_t processes = 0; ///< Those that launched kernels.
  std::set<std::string> gpus;
  std::set<std::string> incomplete;           ///< Why some work may be missing.
  std::set<std::string> problems;             ///< Why a process could not be recorded.
  std::map<std::string, Transfers> transfers; ///< By kind: "host to device", "fills".
  std::map<Key, RanKernel> kernels; ///< In Measurements, only those without code; the others are Kernels.
  std::int64_t nanoseconds = 0;     ///< Of all kernels and transfers, wherever they are listed.

  bool is_whole() const { return incomplete.empty() && problems.empty(); }
  bool operator==(const Run&) const = default;
};

/// What every kind of input boils down to.
struct Measurements {
  std::vector<Kernel> kernels; ///< With the functions that were compiled on their own.
  std::vector<Unmeasured> unmeasured;
  std::vector<FileAdvisory> advisories;
  std::vector<std::string> sources; ///< All that were compiled, also those with no kernels.
  std::vector<LeftOut> left_out;
  std::optional<Run> run; ///< If some input is a profile.

  bool is_only_profile() const { return run && sources.empty(); }
  bool operator==(const Measurements&) const = default;
};

} // namespace kb
