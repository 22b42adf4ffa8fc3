#include "model/arch.hpp"

#include "sys/text.hpp"

namespace kb {

std::optional<Arch> parse_arch(std::string_view text) {
  for (const std::string_view prefix : {"sm_", "sm", "compute_", "lto_"}) {
    if (consume(text, prefix)) {
      break;
    }
  }
  auto number = consume_integer(text);
  if (!number || *number < 1 || *number > 299) {
    return std::nullopt;
  }
  if (text.size() >= 2 && text[0] == '.' && is_digit(text[1])) {
    number = *number * 10 + (text[1] - '0');
    text.remove_prefix(2);
  }
  if (*number < 10 || !(text.empty() || text == "a" || text == "f")) {
    return std::nullopt;
  }
  return Arch{static_cast<int>(*number), text.empty() ? '\0' : text[0]};
}

bool same_chip(std::string_view a, std::string_view b) {
  const auto first = parse_arch(a);
  const auto second = parse_arch(b);
  return first && second ? first->number == second->number : a == b;
}

} // namespace kb
