#pragma once

#include "sys/guardian.hpp"

namespace kb {

/// A temporary folder that goes with this object, or with the process, however that ends.
class Scratch {
public:
  const fs::path& path() const { return m_directory.path(); }
  /// For the programs that write there.
  const Guardian& guardian() const { return m_guardian; }

private:
  TemporaryDirectory m_directory;
  Guardian m_guardian{[this] { m_directory.remove(); }};
};

/// The one for files that must last as long as the process.
const Scratch& lasting_scratch();

/// A path in lasting_scratch() that no other call returns. May be called from several threads.
fs::path new_scratch_path();

} // namespace kb
