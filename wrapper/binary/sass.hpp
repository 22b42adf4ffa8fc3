#pragma once

#include "sass/decoder.hpp"

namespace kb::binary {

using sass::can_decode;

} // namespace kb::binary
