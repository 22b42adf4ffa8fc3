#pragma once

#include "model/kernel.hpp"

namespace kb {

/// For the kernels of which something is declared or learnt, the launch that their time is modelled at.
class KnownLaunches {
public:
  void add(const Kernel& kernel, const KernelLaunch& launch) { m_launches.emplace(key_of(kernel), launch); }

  /// All unknown for any other kernel.
  KernelLaunch of(const Kernel& kernel) const {
    const auto found = m_launches.empty() ? m_launches.end() : m_launches.find(key_of(kernel));
    return found == m_launches.end() ? KernelLaunch() : found->second;
  }

private:
  /// It has no path, as records and verdicts give theirs from different roots.
  using Key = std::tuple<std::string, std::string, std::string, Figure, Figure>;

  static Key key_of(const Kernel& kernel) {
    return {kernel.symbol, kernel.arch, kernel.source.substr(kernel.source.rfind('/') + 1), kernel.registers,
            kernel.code_size};
  }

  std::map<Key, KernelLaunch> m_launches;
};

} // namespace kb
