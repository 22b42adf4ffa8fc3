#pragma once

#include <string>
#include <string_view>

// A toolkit is CUDA's version, "12.8". For a kernel that Triton made it is "12.8+triton3.6", or "12.8+triton"
// if Triton did not record its version.

namespace kb {

/// `triton` may have more parts than two, which are dropped, as they are of CUDA's version.
std::string toolkit_with_triton(std::string_view cuda, std::string_view triton);

/// Both are empty if unknown.
std::string_view cuda_version_of(std::string_view toolkit);
std::string_view triton_version_of(std::string_view toolkit);
bool has_triton(std::string_view toolkit);

/// "CUDA 12.8", "Triton 3.6, CUDA 12.8"
std::string toolkit_text(std::string_view toolkit);

} // namespace kb
