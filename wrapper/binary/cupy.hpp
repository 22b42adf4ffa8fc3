#pragma once

#include <string_view>

// A file of CuPy's cache is a SHA-1 in 40 hexadecimal digits, then what the compiler made: a cubin, PTX or
// LTO IR. For a module with name expressions, CuPy 14.2 puts their mangled names between the two.

namespace kb::binary {

constexpr std::size_t k_cupy_hash_size = 40;

/// Whether a file that starts with `head` is one of CuPy's with a cubin or PTX in it.
bool is_cupy_entry(std::string_view head);

/// What the compiler made. A file that is not CuPy's is returned as it is.
std::string_view without_cupy_header(std::string_view file);

} // namespace kb::binary
