#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The ways to shorten a bracketed list of template arguments or parameters.

namespace kb {

/// The list as a person would say it: with no namespaces, no parameters after a function's name, and a count
/// for what is repeated. "<&ns::add(int), int, int, int>" becomes "<add, int ×3>".
std::string plain_list(std::string_view list);

/// Each of `lists` with only the arguments that tell it from the others, however deep they lie, and "…" for
/// the gaps. It takes linear time.
std::vector<std::string> differing_arguments(std::span<const std::string> lists);

/// As many of the first arguments as fit in `width` columns: "<float, Tile<…>>". Empty if not even "<…>"
/// does.
std::string first_arguments(std::string_view list, std::size_t width);

std::size_t count_columns(std::string_view text);

} // namespace kb
