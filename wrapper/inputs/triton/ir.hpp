#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kb {

/// What tells one specialisation from another in Triton's intermediate code. The values of tl.constexpr
/// arguments are not there: they have been folded in.
struct TritonIr {
  std::string parameters;              ///< "*fp32:16, i32", where ":16" marks a known multiple of 16.
  std::vector<std::int64_t> tiles;     ///< As in TritonFacts.
  bool has_template_arguments = false; ///< A parameter is named as in torch.compile's templates, "arg_A".
  bool has_named_arguments = false;    ///< Older versions of Triton only number them: "arg0".
};

/// Reads the text of a .ttir or .ttgir file. What it does not understand, it leaves empty.
TritonIr parse_triton_ir(std::string_view text);

/// The warps that the text of a .ttgir file was laid out for.
std::optional<std::int64_t> parse_triton_warps(std::string_view text);

} // namespace kb
