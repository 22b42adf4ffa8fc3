#pragma once

#include <string_view>

namespace kb::recorder {

/// Whether the driver call that this thread is in comes from one of NVIDIA's libraries, such as cuBLAS, or
/// from a file that one was linked into. Their licence forbids taking their code apart, so it is never kept.
bool is_called_by_nvidia();

/// Whether its name shows that a kernel is from one of them.
bool is_nvidia_kernel(std::string_view symbol);

} // namespace kb::recorder
