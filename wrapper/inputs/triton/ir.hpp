#pragma once

#include <cstdint>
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
};

/// Reads the text of a .ttir or .ttgir file. What it does not understand, it leaves empty.
TritonIr parse_triton_ir(std::string_view text);

} // namespace kb
