#pragma once

#include "baseline/row.hpp"
#include "baseline/signature.hpp"

// Pairs the instances of a template across a change of its list of arguments.

namespace kb {

struct Instance {
  const BaselineRow* row = nullptr;
  Arguments arguments;
  std::size_t id = 0; ///< The caller's.
};

struct InstanceLink {
  std::size_t before = 0; ///< Both are ids.
  std::size_t after = 0;
  /// It may as well be another instance: numbers only changed places, or its parameters are not those of the
  /// old instance although another successor's are.
  bool is_doubtful = false;
};

/// Finds the one way of adding, removing or reordering arguments that explains the most instances, and gives
/// each new instance that it explains a forerunner. Of several ways or forerunners, the mildest counts.
std::vector<InstanceLink> link_instances(std::vector<Instance> before, std::vector<Instance> after);

} // namespace kb
