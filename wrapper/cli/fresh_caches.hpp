#pragma once

#include "sys/file.hpp"

namespace kb {

/// Empty caches for Triton, torch.compile and CuPy, in one folder. They stay when this is gone, so that other
/// commands can read them; while it lives, no other run can take the folder.
class FreshCaches {
public:
  /// The folder must be new, empty, or one that an earlier run made.
  explicit FreshCaches(const fs::path& folder);

  /// Sets our environment, so that programs which we start compile into these caches.
  void export_variables() const;
  bool has_code() const;

private:
  fs::path m_folder;
  Descriptor m_lock;
};

} // namespace kb
