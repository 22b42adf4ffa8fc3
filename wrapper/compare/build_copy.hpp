#pragma once

#include "sys/guardian.hpp"

#include <optional>

namespace kb {

/// Puts a copy in the place of a build directory. The real one waits beside it, and goes back when this
/// object or the process ends, however that is.
class BuildCopy {
public:
  explicit BuildCopy(const fs::path& build);

  /// For the programs that write there.
  const Guardian& guardian() const { return *m_guardian; }

  /// Keeps the files that have changed since `time`, under `name`.
  void keep(const std::string& name, std::int64_t time) const;
  /// Puts them in the build again. Nothing may be built afterwards, as that would change what was kept.
  void bring_back(const std::string& name) const;

private:
  void restore();

  fs::path m_build;
  fs::path m_aside;
  Descriptor m_all_ended; ///< A pipe, which hangs up once no process holds m_running.
  std::optional<Guardian> m_guardian;
  Descriptor m_running; ///< Every program that we start inherits it.
};

} // namespace kb
