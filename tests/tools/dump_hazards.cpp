// Prints what the model makes of a binary, for the scripts in tests/edits and for work on the model.
//
//   dump-hazards FILE           each kernel's summary, then each hazard and asset with its place
//   dump-hazards BEFORE AFTER [OLD_LAUNCHES NEW_LAUNCHES]
//       for each kernel of both, split by tabs: its name, why it is worse, both summaries, the ratio of times
//   dump-hazards --sites FILE [LAUNCHES]   how often each instruction of each kernel runs, and what it costs
//   dump-hazards --time FILE    how long the analysis takes
//
// A file of launches has a line for each kernel: its symbol, three numbers each of grid and block, and the
// position and value of one argument.

#include "binary/code.hpp"
#include "hazards/hazards.hpp"
#include "model/name.hpp"
#include "sys/error.hpp"
#include "timing/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>

namespace {

using namespace kb;

using Launches = std::map<std::string, KernelLaunch>;

Launches read_launches(const char* path) {
  Launches launches;
  std::ifstream file(path);
  for (std::string symbol; file >> symbol;) {
    KernelLaunch& launch = launches[symbol];
    for (Extent* extent : {&launch.grid, &launch.block}) {
      file >> (*extent)[0] >> (*extent)[1] >> (*extent)[2];
    }
    launch.is_declared = true;
    int position = 0;
    file >> position;
    file >> launch.arguments[position];
  }
  return launches;
}

void print_hazards(const KernelCode& kernel) {
  const auto hazards = hazards::analyse(kernel.kernel, kernel.code);
  fmt::print("{} {} {}\n", kernel.kernel.symbol, kernel.kernel.arch,
             hazards ? to_text(hazards->summary) : "cannot tell");
  for (const Hazard& hazard : hazards ? hazards->found : std::vector<Hazard>()) {
    fmt::print("  {:3} {} at {:#x}: {}", hazard.weight, hazard.cause, hazard.offset, hazard.detail);
    for (const Location& location : hazard.locations) {
      fmt::print(" {}:{}", location.file, location.line);
    }
    const auto& [saving, unless, cure] = hazard.advice;
    fmt::print("{}\n", saving == 0 ? "" : fmt::format(" | saves {}% | {} | {}", saving, unless, cure));
  }
}

/// A kernel that cannot be told has an empty summary, which compares with nothing.
std::map<std::string, Hazards> hazards_in(const char* path, Launches launches) {
  std::map<std::string, Hazards> found;
  for (const auto& [kernel, code] : read_code(path)) {
    const std::string name = demangle(kernel.symbol);
    found[name.substr(0, name.find('('))] =
        hazards::analyse(kernel, code, launches[kernel.symbol]).value_or(Hazards());
  }
  return found;
}

std::string keys_of(const std::vector<hazards::Change>& changes) {
  std::string keys;
  for (const hazards::Change& change : changes) {
    keys += fmt::format("{} ", change.cause->key);
  }
  return keys;
}

void print_changes(const std::map<std::string, Hazards>& before,
                   const std::map<std::string, Hazards>& after) {
  for (const auto& [symbol, now] : after) {
    if (!before.contains(symbol)) {
      continue;
    }
    const HazardSummary& earlier = before.at(symbol).summary;
    const hazards::Changes changes = hazards::compare(earlier, now.summary);
    fmt::print("{}\t{}\t{}\t{}\t{:.3f}\n", symbol, keys_of(changes.worse), to_text(earlier),
               to_text(now.summary), hazards::slowdown_between(earlier, now.summary).ratio);
  }
}

std::string parts_of(const timing::Cost& cost) {
  std::string text;
  for (const timing::Unit& unit : timing::k_units) {
    text += cost.*unit.part >= 0.01 ? fmt::format(" [{}] {:.3g}", unit.name, cost.*unit.part) : "";
  }
  return text;
}

void print_sites(const char* path, Launches launches) {
  for (const auto& [kernel, code] : read_code(path)) {
    if (!hazards::analyse(kernel, code)) {
      continue;
    }
    const timing::Outline outline(code);
    const timing::Forecast forecast =
        timing::forecast(outline, demand_of(kernel, {}, {}).value(), launches[kernel.symbol], true);
    for (const timing::Site& site : forecast.profile.value().sites) {
      fmt::print("{} {:04x} {:8} runs={:.4g} lanes={:.2g}{}{}\n", kernel.symbol,
                 site.at * sass::k_instruction_size, site.instruction->mnemonic, site.runs,
                 site.busy_lanes * timing::k_lanes, site.is_optional ? " optional" : "", parts_of(site.cost));
    }
    fmt::print("{} total{}\n", kernel.symbol, parts_of(forecast.profile.value().totals.cost));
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
      hazards::analyse(kernel.kernel, kernel.code);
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
  const auto launches_at = [&](int place) {
    return place < count ? read_launches(arguments[place]) : Launches();
  };
  try {
    if (count == 2) {
      std::ranges::for_each(read_code(arguments[1]), print_hazards);
    } else if (count >= 3 && std::string_view(arguments[1]) == "--sites") {
      print_sites(arguments[2], launches_at(3));
    } else if (count == 3 && std::string_view(arguments[1]) == "--time") {
      print_time(read_code(arguments[2]));
    } else if (count == 3 || count == 5) {
      print_changes(hazards_in(arguments[1], launches_at(3)), hazards_in(arguments[2], launches_at(4)));
    } else {
      throw Error("usage: dump-hazards FILE | BEFORE AFTER [LAUNCHES LAUNCHES] | --sites FILE [LAUNCHES] | "
                  "--time FILE");
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
  return 0;
}
