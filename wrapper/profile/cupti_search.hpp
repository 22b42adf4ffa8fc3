#pragma once

#include <string>
#include <vector>

namespace kb {

/// Where the recorder should look for CUPTI, the likeliest first: in the Python environment, on the loader's
/// path, and in each toolkit that we can find.
std::vector<std::string> find_cupti();

/// Whether NVIDIA's driver has a device here.
bool has_gpu_device();

} // namespace kb
