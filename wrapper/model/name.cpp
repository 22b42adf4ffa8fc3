#include "model/name.hpp"

#include "model/expansion.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "sys/text.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <memory>

namespace kb {

namespace {

constexpr auto k_nowhere = std::string_view::npos;
constexpr double k_max_name = 16 << 20;
constexpr std::string_view k_ellipsis = "…";

std::string take_text(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
  return text == nullptr ? "" : text;
}

/// CUB_200802_SM_800, THRUST_200802_SM_800_NS and _V_300200_SM_800_900 carry a version and the architectures;
/// _INTERNAL_... carries a hash of the file's path; libcu++ has cuda::std::__4.
bool is_volatile_namespace(std::string_view word, std::string_view before) {
  for (const std::string_view prefix : {"CUB_", "THRUST_", "_V_"}) {
    if (std::string_view rest = word; consume(rest, prefix) && parse_integer(rest.substr(0, 6)) >= 100000) {
      return true;
    }
  }
  return word.starts_with("_INTERNAL_") || (consume(word, "__") && parse_integer(word) &&
                                            (before.ends_with("cuda::std::") || before.ends_with("cuda::")));
}

/// Puts "::" after the last word of `name`, or drops that word if it is volatile.
void end_namespace(std::string& name) {
  const auto start = std::find_if_not(name.crbegin(), name.crend(), is_word).base();
  if (is_volatile_namespace({start, name.cend()}, {name.cbegin(), start})) {
    name.erase(start, name.cend());
  } else {
    name += "::";
  }
}

bool may_need_tidying(char c) {
  return c == ':' || c == '\'' || c == '(' || c == ')' || c == '>';
}

/// Drops volatile namespaces, and spells lambdas and closing brackets alike whichever demangler wrote them.
std::string tidy(std::string_view text) {
  std::string name;
  name.reserve(text.size());
  std::vector<std::pair<int, std::int64_t>> lambdas; // The depth of each open one, and its number.
  int depth = 0;
  while (!text.empty()) {
    const std::string_view plain(text.begin(), std::ranges::find_if(text, may_need_tidying));
    if (!plain.empty()) {
      name += plain;
      text.remove_prefix(plain.size());
    } else if (consume(text, "::")) {
      end_namespace(name);
    } else if (consume(text, "'lambda")) {
      lambdas.emplace_back(
          depth, std::clamp<std::int64_t>(consume_integer(text).value_or(-1), -1, k_max_figure) + 2);
      consume(text, "'");
      name += "{lambda";
    } else {
      const char c = text[0];
      text.remove_prefix(1);
      if (c == '>' && name.ends_with(' ')) {
        name.pop_back();
      }
      name += c;
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      if (c == ')' && !lambdas.empty() && lambdas.back().first == depth) {
        name += sprint("#{}}}", lambdas.back().second);
        lambdas.pop_back();
      }
    }
  }
  return name;
}

/// Leaves what it cannot read as it is.
void demangle_function(std::string& name) {
  llvm::ItaniumPartialDemangler demangler;
  if (!expands_beyond(name, k_max_name) && !demangler.partialDemangle(name.c_str()) &&
      demangler.isFunction()) {
    name = tidy(take_text(demangler.getFunctionName(nullptr, nullptr)) +
                take_text(demangler.getFunctionParameters(nullptr, nullptr)));
  }
}

/// The opening bracket for the ')' or '>' at `close`. Angle brackets in parentheses may be comparisons.
std::size_t opening_bracket(std::string_view name, std::size_t close) {
  int parentheses = 0;
  int angles = 0;
  for (std::size_t i = close + 1; i-- > 0;) {
    parentheses += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (parentheses == 0) {
      angles += name[i] == '>' ? 1 : name[i] == '<' ? -1 : 0;
      if (angles == 0) {
        return i;
      }
    }
  }
  return close + 1;
}

/// `name` with whatever is nested deeper than `depth` brackets replaced by an ellipsis.
std::string fold_below(std::string_view name, int depth) {
  std::string folded;
  int level = 0;
  for (const char c : name) {
    level -= c == '>' || c == ')' ? 1 : 0;
    if (level <= depth) {
      folded += c;
    } else if (!folded.ends_with(k_ellipsis)) {
      folded += k_ellipsis;
    }
    level += c == '<' || c == '(' ? 1 : 0;
  }
  return folded;
}

} // namespace

std::string_view plain_symbol(std::string_view symbol) {
  if (std::string_view rest = symbol; consume(rest, "__nv_static_")) {
    const std::int64_t length = consume_integer(rest).value_or(-1);
    if (length >= 0 && static_cast<std::size_t>(length) + 2 < rest.size()) {
      symbol = rest.substr(static_cast<std::size_t>(length) + 2);
    }
  }
  symbol = symbol.substr(0, symbol.find("__intern__")); // clang -fgpu-rdc
  const std::size_t dollar = symbol.rfind('$');
  const bool clone = dollar != k_nowhere && dollar > 0 && parse_integer(symbol.substr(dollar + 1));
  return clone ? symbol.substr(0, dollar) : symbol;
}

std::string demangle(std::string_view symbol) {
  const std::string plain(plain_symbol(symbol));
  if (!plain.starts_with("_Z")) {
    std::string_view text = plain;
    consume(text, "void ");
    return tidy(text);
  }
  std::string name = plain;
  // The demangler recurses once for each level of nesting, which a symbol can have nearly one per character
  // of. The stack of a thread may be as small as 2 MiB.
  if (plain.size() <= 1536) {
    demangle_function(name);
  } else if (plain.size() <= k_max_symbol) {
    run_with_stack(plain.size() * 1024, [&] { demangle_function(name); });
  }
  return name;
}

NameParts split_name(std::string_view name) {
  const std::size_t arguments_end =
      name.ends_with(')') ? opening_bracket(name, name.size() - 1) : name.size();
  const bool templated = name.substr(0, arguments_end).ends_with('>');
  return {templated ? opening_bracket(name, arguments_end - 1) : arguments_end, arguments_end};
}

Figure template_argument(std::string_view name, std::int64_t position) {
  const NameParts parts = split_name(name);
  const std::string_view list = name.substr(parts.base_end, parts.arguments_end - parts.base_end);
  std::string argument;
  std::int64_t current = 1;
  int depth = 0;
  for (const char c : list) {
    depth += contains("<({[", {&c, 1}) ? 1 : 0;
    if (depth == 1 && c == ',') {
      ++current;
    } else if (depth == 1 && current == position && c != '<' && c != '>') {
      argument += c; // A cast, as in "(short)128", is deeper and so left out.
    }
    depth -= contains(">)}]", {&c, 1}) ? 1 : 0;
  }
  const std::string_view value = trim(argument);
  return parse_integer(value.substr(0, value.find_last_not_of("ul") + 1));
}

std::string identity(std::string_view name) {
  return replace_all(name, "(anonymous namespace)::", "");
}

std::string without_lambda_numbers(std::string_view identity) {
  std::string key;
  for (auto at = identity.find('#'); at != k_nowhere; at = identity.find('#')) {
    const bool is_group_mark = identity.substr(0, at + 1).ends_with(k_group_mark);
    key += identity.substr(0, is_group_mark ? at + 1 - k_group_mark.size() : at);
    identity.remove_prefix(at + 1);
    consume_integer(identity);
  }
  key += identity;
  return key;
}

std::int64_t member_number(std::string_view identity) {
  const std::size_t mark = identity.find('#');
  if (mark == k_nowhere || contains(identity, "{")) {
    return 0;
  }
  identity.remove_prefix(mark + 1);
  return consume_integer(identity).value_or(0);
}

std::string with_member_number(std::string_view identity, std::int64_t number) {
  std::string name(identity);
  const std::size_t base_end = split_name(name).base_end;
  const bool is_tritons = std::string_view(name).substr(base_end).starts_with(k_launch_options_mark);
  return is_tritons ? name.insert(std::min(name.find('>', base_end), name.size()),
                                  sprint("{}{}", k_group_mark, number))
                    : name.insert(base_end, sprint("#{}", number));
}

std::string without_parameters(std::string_view identity) {
  std::string key;
  int depth = 0;
  for (const char c : without_lambda_numbers(identity)) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) {
      key += c;
    }
    depth -= c == ')' && depth > 0 ? 1 : 0;
  }
  return key;
}

std::string kernel_id(const Kernel& kernel) {
  return hash_hex(kernel.source + '\n' + identity(kernel.name));
}

std::string short_name(std::string_view name, std::size_t width) {
  const std::string whole = identity(name.substr(0, split_name(name).arguments_end));
  const auto fits = [&](const std::string& text) {
    return replace_all(text, k_ellipsis, ".").size() <= width;
  };
  std::string text = whole;
  for (int depth = 4; depth >= 1 && !fits(text); --depth) {
    text = fold_below(whole, depth);
  }
  if (fits(text)) {
    return text;
  }
  // Keep the start of the template arguments if there is room for it; else the end of the scopes.
  const std::size_t base_end = split_name(whole).base_end;
  const auto boundary = [](const std::string& s, std::size_t at) {
    while (at < s.size() && (s[at] & 0xC0) == 0x80) {
      ++at;
    }
    return at;
  };
  if (base_end + 8 <= width) {
    text.resize(boundary(text, width - 2));
    return sprint("{}{}>", text, text.ends_with(k_ellipsis) ? "" : k_ellipsis);
  }
  const std::string tail = base_end < whole.size() ? "<…>" : "";
  const std::size_t room = std::max<std::size_t>(width, 8) - (tail.empty() ? 0 : 3);
  const std::string base = whole.substr(0, base_end);
  return base.size() <= room ? base + tail
                             : sprint("…{}{}", base.substr(boundary(base, base.size() - room + 1)), tail);
}

std::string kernel_label(std::string_view name, std::string_view arch) {
  return printable(arch.empty() ? short_name(name) : sprint("{} [{}]", short_name(name), arch));
}

std::string pattern_for(std::string_view name, bool exact) {
  const std::string text = replace_all(exact ? identity(name) : short_name(name, 160), "*", "\\*");
  return replace_all(text, k_ellipsis, "*");
}

} // namespace kb
