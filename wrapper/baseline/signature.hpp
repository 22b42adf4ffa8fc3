#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kb {

/// The parts of "ns::gemm<float, 128>(float*, int)". They point into that name.
struct Signature {
  std::string_view base;       ///< "ns::gemm"
  std::string_view bare;       ///< "gemm"
  std::string_view arguments;  ///< "float, 128"
  std::string_view parameters; ///< "float*, int"
};

Signature signature_of(std::string_view name);

/// The items of a list of template arguments or parameters.
std::vector<std::string_view> items_of(std::string_view list);

using Arguments = std::vector<std::string>;

/// The items of `list`, with 128u and 128 spelt alike and nested lists opened: "Tile<64, 32>, true" gives
/// "Tile<64", "Tile<32" and "true".
Arguments inner_arguments(std::string_view list);

/// "a::Tile<b::half>" gives "Tile<half>".
std::string without_namespaces(std::string_view text);

} // namespace kb
