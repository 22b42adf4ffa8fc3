// Prints what the hazard analysis makes of a binary, for the scripts in tests/edits and for work on the
// model.
//
//   dump-hazards FILE           each kernel's summary, then each hazard and asset with its place
//   dump-hazards BEFORE AFTER   for each kernel of both, split by tabs: its name, what got worse, both
//   summaries dump-hazards --sites FILE   how often each instruction of each kernel runs, and what it costs
//   dump-hazards --time FILE    how long the analysis takes

#include "binary/code.hpp"
#include "hazards/hazards.hpp"
#include "hazards/profile.hpp"
#include "sys/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

namespace {

using namespace kb;

void print_hazards(const KernelCode& kernel) {
  const auto hazards = hazards::analyse(kernel.code);
  fmt::print("{} {} {}\n", kernel.kernel.symbol, kernel.kernel.arch,
             hazards ? to_text(hazards->summary) : "cannot tell");
  for (const Hazard& hazard : hazards ? hazards->found : std::vector<Hazard>()) {
    fmt::print("  {:3} {} at {:#x}: {}", hazard.weight, hazard.cause, hazard.offset, hazard.detail);
    for (const Location& location : hazard.locations) {
      fmt::print(" {}:{}", location.file, location.line);
    }
    fmt::print("\n");
  }
}

/// A kernel that cannot be told has an empty summary, which compares with nothing.
std::map<std::string, HazardSummary> summaries_in(const char* path) {
  std::map<std::string, HazardSummary> summaries;
  for (const KernelCode& kernel : read_code(path)) {
    summaries[kernel.kernel.symbol] = hazards::analyse(kernel.code).value_or(Hazards()).summary;
  }
  return summaries;
}

void print_changes(const char* old_path, const char* new_path) {
  const auto before = summaries_in(old_path);
  for (const auto& [symbol, after] : summaries_in(new_path)) {
    if (!before.contains(symbol)) {
      continue;
    }
    std::string causes;
    for (const hazards::Change& change : hazards::compare(before.at(symbol), after).worse) {
      causes += fmt::format("{} ", change.cause->key);
    }
    fmt::print("{}\t{}\t{}\t{}\n", symbol, causes, to_text(before.at(symbol)), to_text(after));
  }
}

void print_sites(const KernelCode& kernel) {
  if (!hazards::analyse(kernel.code)) {
    return;
  }
  for (const hazards::Site& site : hazards::make_profile(kernel.code, 0, 1).sites) {
    const hazards::Cost& cost = site.cost;
    fmt::print("{} {:04x} {:8} runs={:.4g} lanes={:.2g}{} l1={:.3g} l2={:.3g} dram={:.3g} waiting={:.3g}\n",
               kernel.kernel.symbol, site.at * sass::k_instruction_size, site.instruction->mnemonic,
               site.runs, site.busy_lanes * hazards::k_lanes, site.is_optional ? " optional" : "", cost.l1,
               cost.l2, cost.dram, cost.waiting);
  }
}

void print_time(const std::vector<KernelCode>& kernels) {
  constexpr int k_rounds = 15;
  using Microseconds = std::chrono::duration<double, std::micro>;
  Microseconds total{};
  std::size_t instructions = 0;
  for (const KernelCode& kernel : kernels) {
    Microseconds best = Microseconds::max();
    for (int round = 0; round < k_rounds; ++round) {
      const auto start = std::chrono::steady_clock::now();
      hazards::analyse(kernel.code);
      best = std::min<Microseconds>(best, std::chrono::steady_clock::now() - start);
    }
    total += best;
    instructions += kernel.code.functions.front().instructions.size();
  }
  fmt::print("{} kernels, {} instructions, {:.0f} us, {:.3f} us an instruction\n", kernels.size(),
             instructions, total.count(),
             total.count() / static_cast<double>(std::max<std::size_t>(instructions, 1)));
}

} // namespace

int main(int count, char** arguments) {
  try {
    if (count == 2) {
      std::ranges::for_each(read_code(arguments[1]), print_hazards);
    } else if (count == 3 && std::string_view(arguments[1]) == "--sites") {
      std::ranges::for_each(read_code(arguments[2]), print_sites);
    } else if (count == 3 && std::string_view(arguments[1]) == "--time") {
      print_time(read_code(arguments[2]));
    } else if (count == 3) {
      print_changes(arguments[1], arguments[2]);
    } else {
      throw Error("usage: dump-hazards FILE | BEFORE AFTER | --sites FILE | --time FILE");
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
  return 0;
}
