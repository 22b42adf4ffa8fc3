#include "cli/architectures.hpp"

#include "compiler/ptxas.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

ArchitectureChoice::ArchitectureChoice(std::string_view text) {
  const std::string lower = replace_all(lowercase(text), ";", ","); // As in CMake's and PyTorch's lists.
  const bool is_range = lower.find_first_of("<>!") != std::string::npos;
  const auto misspelt = [&] {
    return Error("--arch should be like sm_90 or '>=sm_80', not '{}'; a list is like sm_80,sm_90",
                 printable(text));
  };
  for (const std::string_view part : is_range ? std::vector<std::string_view>{lower} : split(lower, ',')) {
    const auto condition = Condition::parse(part, Condition::Kind::architecture);
    if (!condition) {
      throw misspelt();
    }
    m_alternatives.push_back(*condition);
    const auto arch = is_range ? std::nullopt : parse_arch(trim(replace_all(part, "=", "")));
    if (arch && std::ranges::count(m_named, *arch) == 0) {
      m_named.push_back(*arch);
    }
  }
  if (m_alternatives.empty()) {
    throw misspelt();
  }
}

bool ArchitectureChoice::holds(std::string_view arch) const {
  return std::ranges::any_of(m_alternatives, [&](const Condition& each) { return each.holds(arch); });
}

std::vector<Unmeasured> ArchitectureChoice::absent_from(const Measurements& measurements) const {
  std::vector<Unmeasured> gaps;
  for (const Arch named : measurements.kernels.empty() ? std::vector<Arch>() : m_named) {
    const auto is_named = [&](const auto& each) {
      return parse_arch(each.arch).value_or(Arch()).number == named.number;
    };
    if (std::ranges::none_of(measurements.kernels, is_named) &&
        std::ranges::none_of(measurements.unmeasured, is_named)) {
      const std::string arch = arch_text(named);
      gaps.push_back({"", arch, sprint("--arch names {}, but the input has no code built for it", arch)});
    }
  }
  return gaps;
}

PtxTargets ArchitectureChoice::targets(const fs::path& ptxas) const {
  if (!m_named.empty()) {
    return {.architectures = m_named, .are_named = true};
  }
  std::vector<Arch> all = ptxas_architectures(ptxas);
  std::erase_if(all, [&](Arch arch) { return !holds(arch_text(arch)); });
  return {.architectures = std::move(all)};
}

std::function<PtxTargets(const fs::path& ptxas)> ptx_targets(const Options& options) {
  if (!options.arch) {
    return {};
  }
  return
      [choice = ArchitectureChoice(*options.arch)](const fs::path& ptxas) { return choice.targets(ptxas); };
}

} // namespace kb
