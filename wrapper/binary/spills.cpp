#include "binary/spills.hpp"

#include "sass/decoder.hpp"
#include "sass/scan.hpp"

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

/// With enable_smem_spilling some marked instructions go to shared memory, and ptxas leaves those out.
bool is_local(const sass::Instruction& instruction) {
  return instruction.category == sass::Category::local_memory;
}

/// Adds up the marked instructions, and says how many store to local memory; empty if one is not understood.
std::optional<std::size_t> add_marks(const Function& function, int arch, Spills& spills) {
  const sass::Decoder decoder(arch);
  std::size_t local_stores = 0;
  for (const std::uint64_t offset : function.spill_marks) {
    const std::string_view bytes =
        slice(function.code, offset, sass::k_instruction_size, "a function's code");
    const sass::Instruction access = decoder.decode(bytes, 0);
    if (is_local(access)) {
      const bool is_store = access.operation == sass::Operation::store;
      *(is_store ? spills.stores : spills.loads) += access.memory.bytes;
      local_stores += is_store ? 1 : 0;
    } else if (access.category != sass::Category::shared_memory) {
      return std::nullopt;
    }
  }
  return local_stores;
}

/// Empty where it cannot be told. What is outside a function's own loops may still be inside its caller's.
std::optional<bool> is_in_loop(const sass::Function& function, sass::Index instruction) {
  if (function.flow.loop_of(instruction) != sass::k_none) {
    return true;
  }
  return function.is_kernel && function.flow.complete ? std::optional(false) : std::nullopt;
}

std::vector<SpillSite> locate_marks(const Function& function, const Function& owner, const LineTable& table,
                                    int arch) {
  const sass::Section section{.arch = arch, .code = owner.section_code, .jump_tables = owner.jump_tables};
  const sass::Function code = sass::read_function(section, symbol_of(function));
  const sass::Lines lines = table.lines_of(function.section, function.offset, code.instructions.size());
  std::vector<SpillSite> sites;
  for (const std::uint64_t offset : function.spill_marks) {
    const auto index = static_cast<sass::Index>(offset / sass::k_instruction_size);
    auto location = lines.user_line(index);
    if (!location || !is_local(code.instructions[index])) {
      continue;
    }
    table.allowance().spend(location->file.size());
    const sass::Instruction& access = code.instructions[index];
    SpillSite& site = sites.emplace_back(SpillSite{std::move(location->file), location->line});
    (access.operation == sass::Operation::store ? site.stores : site.loads) = access.memory.bytes;
    site.in_loop = is_in_loop(code, index);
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
  const int arch = toolchain.arch.number;
  if (!sass::can_decode(arch)) {
    return {};
  }
  Spills spills = no_spills();
  const auto marked_stores = add_marks(function, arch, spills);
  if (!marked_stores) {
    return {};
  }
  // A store without a mark may be a spill, or an array's element, or an argument.
  if (owner.marks_may_be_lost ||
      (!marks_all && sass::count_local_accesses(function.code, arch).stores > *marked_stores)) {
    if (!marks_spills) {
      return {};
    }
    spills.lower_bound = true;
  }
  if (has_marks && !lines.empty()) {
    spills.sites = merge_sites(locate_marks(function, owner, lines, arch));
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
