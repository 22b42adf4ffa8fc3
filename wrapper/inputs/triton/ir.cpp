#include "inputs/triton/ir.hpp"

#include "model/kernel.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cstring>

namespace kb {

namespace {

/// Drops all of `text` up to the end of `mark`; false if there is none. memmem is several times faster here
/// than string_view::find, which stops at every first letter.
bool skip_past_mark(std::string_view& text, std::string_view mark) {
  const void* found = text.empty() ? nullptr : memmem(text.data(), text.size(), mark.data(), mark.size());
  if (found != nullptr) {
    text.remove_prefix(static_cast<const char*>(found) - text.data() + mark.size());
  }
  return found != nullptr;
}

/// Takes the start of `text`, up to a `separator` or a closing bracket that is outside brackets and strings.
std::string_view take_ir_item(std::string_view& text, char separator) {
  std::size_t length = 0;
  int depth = 0;
  for (bool in_string = false; length < text.size(); ++length) {
    const char c = text[length];
    in_string = in_string != (c == '"');
    if (in_string) {
      continue;
    }
    depth += c == '(' || c == '<' || c == '{' ? 1 : 0;
    depth -= c == ')' || c == '>' || c == '}' ? 1 : 0;
    if (depth < 0 || (depth == 0 && c == separator)) {
      break;
    }
  }
  const std::string_view item = text.substr(0, length);
  text.remove_prefix(length);
  return item;
}

/// As a signature in Python spells it: "!tt.ptr<f32>" is "*fp32".
std::string python_type(std::string_view type) {
  std::string text;
  if (consume(type, "!tt.ptr<")) {
    text = "*";
    type = take_ir_item(type, ',');
  }
  if (type.starts_with('!')) {
    return text.append("tensordesc"); // Its type has the tile's shape, which is no part of a name.
  }
  if (consume(type, "f")) {
    text += "fp";
  }
  return text.append(type);
}

/// From "%src: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc(...)".
std::string parameter_text(std::string_view declaration) {
  skip_past_mark(declaration, ": ");
  std::string text = python_type(take_ir_item(declaration, ' '));
  if (skip_past_mark(declaration, "tt.divisibility = ")) {
    text += sprint(":{}", consume_integer(declaration).value_or(0));
  }
  return text;
}

void read_ir_parameters(std::string_view text, TritonIr& ir) {
  if (!skip_past_mark(text, "tt.func public @") || !skip_past_mark(text, "(")) {
    return;
  }
  std::vector<std::string> parameters;
  text = text.substr(0, text.find('\n'));
  ir.has_named_arguments = !text.starts_with("%arg0:");
  while (text.starts_with('%')) {
    const std::string_view declaration = take_ir_item(text, ',');
    ir.has_template_arguments = ir.has_template_arguments || declaration.starts_with("%arg_");
    parameters.push_back(parameter_text(declaration));
    consume(text, ", ");
  }
  ir.parameters = printable(join(parameters, ", "));
}

/// From each "tt.make_range {end = 256 : i32, start = 0 : i32}".
std::vector<std::int64_t> read_ir_tiles(std::string_view text) {
  std::vector<std::int64_t> tiles;
  while (skip_past_mark(text, "tt.make_range {end = ")) {
    const Figure end = consume_integer(text);
    const Figure start = consume(text, " : i32, start = ") ? consume_integer(text) : std::nullopt;
    if (start >= 0 && end > start && end <= k_max_figure) {
      tiles.push_back(*end - *start);
    }
  }
  std::ranges::sort(tiles);
  tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
  return tiles;
}

} // namespace

TritonIr parse_triton_ir(std::string_view text) {
  TritonIr ir{.tiles = read_ir_tiles(text)};
  read_ir_parameters(text, ir);
  return ir;
}

std::optional<std::int64_t> parse_triton_warps(std::string_view text) {
  return skip_past_mark(text, R"(.num-warps" = )") ? consume_integer(text) : std::nullopt;
}

} // namespace kb
