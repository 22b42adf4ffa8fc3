#pragma once

#include <string_view>
#include <vector>

namespace kb::binary {

/// A run of fatbin containers, or one bare cubin.
struct DeviceCode {
  std::string_view bytes;
  bool relocatable = false;
  std::string_view problem; ///< If not empty, the code is there but cannot be read, and has no bytes.
};

/// Where a host object, library or executable keeps its device code. A cubin or fatbin is its own.
std::vector<DeviceCode> find_device_code(std::string_view file);

} // namespace kb::binary
