#pragma once

#include "binary/reader.hpp"

namespace kb::binary {

bool is_cubin(std::string_view bytes);

/// Fills all of the image but its place in the file.
DeviceImage read_cubin(std::string_view bytes, const ReadOptions& options);

} // namespace kb::binary
