#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace kb::binary {

/// The fatbins and cubins that a host file keeps as ordinary data, to load them by itself. cuFFT has all its
/// kernels so. `searched` is told of each stretch of the file that is done with.
std::vector<std::string_view> find_embedded_code(std::string_view file,
                                                 const std::function<void(std::string_view)>& searched);

} // namespace kb::binary
