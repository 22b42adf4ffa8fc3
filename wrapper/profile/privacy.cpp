#include "profile/privacy.hpp"

#include "binary/reader.hpp"
#include "sass/arguments.hpp"
#include "store/profile.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

namespace kb {

namespace {

using ArgumentUses = std::vector<sass::ArgumentUse>;
using UsesBySymbol = std::map<std::string, ArgumentUses>;

/// A flag picks one of a few ways. A larger number that the code tests may be a key.
constexpr std::int64_t k_largest_flag = 15;

/// Fills in the uses of each kernel that `wanted` names. Those of code that cannot be read stay empty.
void find_uses(const fs::path& cubin, UsesBySymbol& wanted) {
  ReadOptions options;
  options.wants_code = [&](const Kernel& kernel) { return wanted.contains(kernel.symbol); };
  options.on_code = [&](Kernel& kernel, const sass::Code& code) {
    wanted.at(kernel.symbol) = sass::find_argument_uses(code);
  };
  try {
    read_binary(cubin, options);
  } catch (const Error& error) {
    log_warning(error.what());
  }
}

bool is_harmless(const ArgumentUses& uses, int position, std::int64_t value) {
  const sass::ArgumentUse use = position <= std::ssize(uses) ? uses[position - 1] : sass::ArgumentUse::other;
  return use == sass::ArgumentUse::shape ||
         (use == sass::ArgumentUse::flag && std::abs(value) <= k_largest_flag);
}

TimedLaunches with_harmless_arguments(const TimedLaunches& launches, const ArgumentUses& uses) {
  TimedLaunches kept;
  for (const auto& [seen, timing] : launches) {
    KernelLaunch launch = seen;
    std::erase_if(launch.arguments,
                  [&](const auto& argument) { return !is_harmless(uses, argument.first, argument.second); });
    kept[launch].add(timing);
  }
  return kept;
}

} // namespace

void keep_harmless_arguments(Run& run, const fs::path& folder) {
  std::map<std::string, UsesBySymbol> cubins; // By hash.
  for (const auto& [key, kernel] : run.kernels) {
    const auto has_arguments = [](const auto& entry) { return !entry.first.arguments.empty(); };
    if (!key.second.empty() && std::ranges::any_of(kernel.launches, has_arguments)) {
      cubins[key.second][key.first];
    }
  }
  parallel_for(cubins.size(), [&](std::size_t i) {
    auto& [hash, wanted] = *std::next(cubins.begin(), static_cast<std::ptrdiff_t>(i));
    find_uses(cubin_in_profile(folder, hash), wanted);
  });
  for (auto& [key, kernel] : run.kernels) {
    kernel.launches = with_harmless_arguments(kernel.launches, cubins[key.second][key.first]);
  }
}

} // namespace kb
