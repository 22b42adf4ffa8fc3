#include "binary/spills.hpp"

#include "binary/sass.hpp"

#include <algorithm>
#include <array>
#include <tuple>

// ptxas marks each instruction that its register allocator adds to spill or refill. Its totals also include
// the registers that a function saves for its caller under the calling convention, and those it does not
// mark.

namespace kb::binary {

namespace {

constexpr int k_first_version_with_marks = 126;

/// In a finished cubin the driver provides whatever is undefined; before the link, only these.
bool comes_from_driver(const Function& function, const Toolchain& toolchain) {
  constexpr std::array<std::string_view, 5> names{"vprintf", "malloc", "free", "__assertfail", "__profile"};
  return !toolchain.relocatable || std::ranges::find(names, function.name) != names.end();
}

Spills no_spills() {
  return {.stores = 0, .loads = 0};
}

/// Adds up the marked instructions, and says how many store to local memory; empty if one is not understood.
std::optional<std::size_t> add_marks(const Function& function, Spills& spills) {
  std::size_t local_stores = 0;
  for (const std::uint64_t offset : function.spill_marks) {
    const auto access = memory_access(function.code, offset);
    if (!access) {
      return std::nullopt;
    }
    // With enable_smem_spilling some go to shared memory, and ptxas leaves those out.
    if (access->is_local) {
      *(access->is_store ? spills.stores : spills.loads) += access->bytes;
      local_stores += access->is_store ? 1 : 0;
    }
  }
  return local_stores;
}

std::vector<SpillSite> locate_marks(const Function& function, const LineTable& lines, int arch) {
  const auto loops = find_loops(function.code, arch);
  const std::string own_file = lines.definition(function.section, function.offset).value_or(Location()).file;
  std::vector<SpillSite> sites;
  for (const std::uint64_t offset : function.spill_marks) {
    const auto access = memory_access(function.code, offset);
    auto location = lines.blame(function.section, function.offset + offset, own_file);
    if (!access || !access->is_local || !location) {
      continue;
    }
    SpillSite& site = sites.emplace_back(SpillSite{std::move(location->file), location->line});
    (access->is_store ? site.stores : site.loads) = access->bytes;
    // What is outside a function's own loops may still be inside its caller's.
    if (const auto in_loop = loops[offset / k_instruction_size];
        in_loop == true || function.kind == Function::Kind::kernel) {
      site.in_loop = in_loop;
    }
  }
  return sites;
}

} // namespace

Spills count_spills(const Functions& functions, std::size_t index, const CallGraph& calls,
                    const LineTable& lines, const Toolchain& toolchain) {
  const Function& function = functions.all[index];
  const Function& owner = functions.all[function.owner];
  if (function.kind == Function::Kind::external) {
    return comes_from_driver(function, toolchain) ? no_spills() : Spills();
  }
  const bool has_marks = !function.spill_marks.empty();
  const bool marks_spills = has_marks || owner.version >= k_first_version_with_marks;
  const bool marks_all = marks_spills && !calls.may_follow_convention(index) && !owner.marks_may_be_lost;
  const bool has_no_stack = function.frame == 0 && owner.frame == 0;
  if (!has_marks && (has_no_stack || marks_all)) {
    return no_spills();
  }
  if (!can_decode(toolchain.arch.number)) {
    return {};
  }
  Spills spills = no_spills();
  const auto marked_stores = add_marks(function, spills);
  if (!marked_stores) {
    return {};
  }
  // A store without a mark may be a spill, or an array's element, or an argument.
  if (owner.marks_may_be_lost ||
      (!marks_all && count_local_accesses(function.code).stores > *marked_stores)) {
    if (!marks_spills) {
      return {};
    }
    spills.lower_bound = true;
  }
  if (has_marks && !lines.empty()) {
    spills.sites = merge_sites(locate_marks(function, lines, toolchain.arch.number));
  }
  return spills;
}

std::vector<SpillSite> merge_sites(std::vector<SpillSite> sites) {
  const auto place = [](const SpillSite& site) { return std::tie(site.file, site.line); };
  std::ranges::sort(sites, {}, place);
  std::vector<SpillSite> merged;
  for (SpillSite& site : sites) {
    if (merged.empty() || place(merged.back()) != place(site)) {
      merged.push_back(std::move(site));
      continue;
    }
    SpillSite& sum = merged.back();
    sum.stores += site.stores;
    sum.loads += site.loads;
    if (sum.in_loop != true && site.in_loop != false) {
      sum.in_loop = site.in_loop;
    }
  }
  std::ranges::sort(merged, {},
                    [&](const SpillSite& site) { return std::pair(-site.stores - site.loads, place(site)); });
  return merged;
}

} // namespace kb::binary
