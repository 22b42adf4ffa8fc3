#include "baseline/signature.hpp"

#include "model/name.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// Lists that lie deeper than this stay closed.
constexpr int k_max_nesting = 4;

std::string_view inside_brackets(std::string_view text) {
  return text.size() < 2 ? std::string_view() : text.substr(1, text.size() - 2);
}

std::string_view without_suffix(std::string_view item) {
  const std::string_view digits = item.substr(0, item.find_last_not_of("ul") + 1);
  return parse_integer(digits) ? digits : item;
}

void add_inner_arguments(std::string_view list, const std::string& around, int depth, Arguments& all) {
  for (const std::string_view item : items_of(list)) {
    const Signature type = item.ends_with('>') ? signature_of(item) : Signature();
    if (type.arguments.empty() || depth == k_max_nesting) {
      all.push_back(sprint("{}{}", around, without_suffix(item)));
    } else {
      add_inner_arguments(type.arguments, sprint("{}{}<", around, type.base), depth + 1, all);
    }
  }
}

} // namespace

Signature signature_of(std::string_view name) {
  const NameParts parts = split_name(name);
  const std::string_view base = name.substr(0, parts.base_end);
  const std::size_t scope_end = base.rfind("::");
  return {.base = base,
          .bare = scope_end == std::string_view::npos ? base : base.substr(scope_end + 2),
          .arguments = inside_brackets(name.substr(parts.base_end, parts.arguments_end - parts.base_end)),
          .parameters = inside_brackets(name.substr(parts.arguments_end))};
}

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const char c = list[i];
    if (c == '<' || c == '(' || c == '{' || c == '[') {
      ++depth;
    } else if (c == '>' || c == ')' || c == '}' || c == ']') {
      --depth;
    } else if (c == ',' && depth == 0) {
      items.push_back(trim(list.substr(start, i - start)));
      start = i + 1;
    }
  }
  if (!list.empty()) {
    items.push_back(trim(list.substr(start)));
  }
  return items;
}

Arguments inner_arguments(std::string_view list) {
  Arguments all;
  add_inner_arguments(list, "", 0, all);
  return all;
}

std::string without_namespaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (consume(text, "::")) {
      while (!result.empty() && is_word(result.back())) {
        result.pop_back();
      }
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

} // namespace kb
