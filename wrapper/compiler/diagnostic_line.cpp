#include "compiler/diagnostic_line.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

using Kind = DiagnosticLine::Kind;
constexpr auto k_npos = std::string_view::npos;

std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// Drops the word `word` from the end of `text`, with the blanks before it.
bool drop_last_word(std::string_view& text, std::string_view word) {
  if (!text.ends_with(word) || (text.size() > word.size() && is_word(text[text.size() - word.size() - 1]))) {
    return false;
  }
  text = trim_end(text.substr(0, text.size() - word.size()));
  return true;
}

/// The text between the first quote and the last one before `stop`. Demangled lambdas have quotes inside.
std::string_view quoted(std::string_view text) {
  const std::size_t open = text.find('\'');
  const std::size_t close = text.rfind('\'');
  return open < close && close != k_npos ? text.substr(open + 1, close - open - 1) : std::string_view();
}

/// Takes " (target: sm_80)" off the message, and what MSBuild appends.
std::string_view without_suffixes(std::string_view message, DiagnosticLine& line) {
  if (message.ends_with("proj]")) {
    message = trim_end(message.substr(0, message.rfind(" [")));
  }
  if (message.find('(') == k_npos) {
    return message;
  }
  message = message.substr(0, message.find(" (TaskId:"));
  constexpr std::string_view k_target = " (target: ";
  if (const std::size_t at = message.find(k_target); at != k_npos) {
    const std::string_view rest = message.substr(at + k_target.size());
    line.arch = rest.substr(0, rest.find(')'));
    message = message.substr(0, at);
  }
  return message;
}

/// A symbol without what a log appended. One that has been demangled runs to its last parenthesis.
std::string_view bare_symbol(std::string_view text) {
  if (const std::size_t close = text.starts_with("_Z") ? k_npos : text.rfind(')'); close != k_npos) {
    return text.substr(0, text.substr(close).starts_with(") const") ? close + 7 : close + 1);
  }
  const auto* end = std::ranges::find_if_not(text, [](char c) { return is_word(c) || c == '$' || c == '.'; });
  text = text.substr(0, static_cast<std::size_t>(end - text.begin()));
  return text.substr(0, text.find_last_not_of('.') + 1);
}

Kind read_info(std::string_view message, DiagnosticLine& line) {
  line.text = message;
  if (consume(message, "Compiling entry function ")) {
    const std::size_t split_at = message.rfind("' for '");
    line.symbol = quoted(message.substr(0, split_at == k_npos ? k_npos : split_at + 1));
    line.arch = split_at == k_npos ? line.arch : quoted(message.substr(split_at + 1));
    return line.symbol.empty() ? Kind::unknown : Kind::entry;
  }
  if (consume(message, "Function properties for ")) {
    // nvlink quotes the name and ends with a colon. The driver's JIT prints the same under no tool's name.
    line.from_linker = message.starts_with('\'') && contains(message, "':");
    line.symbol = message.starts_with('\'') ? quoted(message) : bare_symbol(message);
    return line.symbol.empty() ? Kind::unknown : Kind::properties;
  }
  if (message.starts_with("Used ") || message.starts_with("used ")) {
    return Kind::usage;
  }
  if (message.starts_with("Compile time")) {
    return Kind::compile_time;
  }
  if (message.starts_with("(C") && message.size() > 2 && is_digit(message[2])) {
    const std::size_t at = message.rfind("function '");
    line.symbol = at == k_npos ? "" : quoted(message.substr(at));
    return Kind::advisory;
  }
  if (message.starts_with("Overriding ")) {
    return Kind::remark;
  }
  return consume_integer(message) && message.starts_with(" bytes gmem") ? Kind::module : Kind::unknown;
}

/// "TOOL SEVERITY :", "TOOL : SEVERITY :" or, from the JIT, "info :". `head` is all that precedes the colon.
bool read_tagged(std::string_view head, std::string_view rest, DiagnosticLine& line) {
  head = trim_end(head);
  const bool info = drop_last_word(head, "info");
  const bool warning = !info && drop_last_word(head, "warning");
  if (!info && !warning && !drop_last_word(head, "error") && !drop_last_word(head, "fatal")) {
    return false;
  }
  std::string_view before = trim_end(head.substr(0, head.size() - (head.ends_with(':') ? 1 : 0)));
  const bool linker = drop_last_word(before, "nvlink");
  const bool named = linker || drop_last_word(before, "ptxas");
  line = {.from_linker = linker, .prefix = named ? before : head};
  const std::string_view message = without_suffixes(trim(rest), line);
  if (info) {
    line.kind = read_info(message, line);
    return named || line.kind != Kind::unknown;
  }
  if (warning) {
    line.symbol = quoted(message);
    line.kind = message.starts_with("Stack size for entry function") ? Kind::unbounded
                : message.starts_with("Registers are spilled")       ? Kind::spill_warning
                                                                     : Kind::foreign;
  } else {
    line.kind = Kind::failure;
  }
  return named;
}

bool read_frame(std::string_view text, DiagnosticLine& line) {
  std::size_t at = text.find("bytes s");
  while (at != k_npos && !text.substr(at).starts_with("bytes stack frame") &&
         !text.substr(at).starts_with("bytes spill ")) {
    at = text.find("bytes s", at + 1);
  }
  if (at == k_npos || at == 0 || text[at - 1] != ' ') {
    return false;
  }
  --at;
  while (at > 0 && (is_digit(text[at - 1]) || text[at - 1] == '-')) {
    --at;
  }
  line = {.kind = Kind::frame, .prefix = trim_end(text.substr(0, at))};
  line.text = without_suffixes(trim_end(text.substr(at)), line);
  return true;
}

/// Whether `field` is the one called `name`, perhaps with something after it that a log appended.
bool is_field(std::string_view field, std::string_view name) {
  if (!field.starts_with(name[0]) || !consume(field, name)) {
    return false;
  }
  if (!consume(field, " size")) {
    consume(field, "s");
  }
  field = trim(field);
  return field.empty() || !is_word(field[0]);
}

/// "32", or "32+16" from old toolkits.
Figure read_sum(std::string_view& field) {
  Figure sum = consume_integer(field);
  const auto valid = [](const Figure& figure) { return figure >= 0 && figure <= k_max_figure; };
  while (valid(sum) && consume(field, "+")) {
    const Figure more = consume_integer(field);
    sum = valid(more) ? Figure(*sum + *more) : Figure();
  }
  return valid(sum) ? sum : Figure();
}

} // namespace

DiagnosticLine parse_diagnostic_line(std::string_view text) {
  DiagnosticLine line;
  // Nearly every line of a report starts so, and need not be searched for a tag.
  if (consume(text, "ptxas info    :")) {
    line.kind = read_info(without_suffixes(trim(text), line), line);
    return line;
  }
  for (std::size_t colon = text.find(':'); colon != k_npos; colon = text.find(':', colon + 1)) {
    // Most colons in a log follow a digit or another word: only "info", "warning", "error" and "fatal"
    // matter.
    const char last = colon == 0 ? '\0' : text[colon - 1];
    if ((last == ' ' || last == 'o' || last == 'g' || last == 'r' || last == 'l' || last == '\t') &&
        read_tagged(text.substr(0, colon), text.substr(colon + 1), line)) {
      return line;
    }
  }
  return read_frame(text, line) ? line : DiagnosticLine{};
}

void read_fields(std::string_view fields, Kernel& kernel) {
  static constexpr std::pair<std::string_view, Figure Kernel::*> k_fields[] = {
      {"register", &Kernel::registers},      {"barrier", &Kernel::barriers},
      {"stack frame", &Kernel::stack_frame}, {"spill stores", &Kernel::spill_stores},
      {"spill loads", &Kernel::spill_loads}, {"cumulative stack", &Kernel::cumulative_stack},
      {"stack", &Kernel::cumulative_stack},  {"smem", &Kernel::shared_memory},
      {"lmem", &Kernel::local_memory},
  };
  while (!fields.empty()) {
    const std::size_t comma = std::min(fields.find(','), fields.size());
    std::string_view field = trim(fields.substr(0, comma));
    fields.remove_prefix(std::min(comma + 1, fields.size()));
    if (!consume(field, "Used ")) {
      consume(field, "used ");
    }
    const Figure figure = read_sum(field);
    consume(field, " bytes");
    field = trim(field);
    if (consume(field, "cmem[")) {
      const Figure bank = consume_integer(field);
      if (figure && bank >= 0 && bank < 256 && kernel.constant_memory &&
          kernel.constant_memory->size() < 256) {
        const std::pair entry(static_cast<int>(*bank), *figure);
        kernel.constant_memory->insert(std::ranges::lower_bound(*kernel.constant_memory, entry), entry);
      }
      continue;
    }
    const auto* known =
        std::ranges::find_if(k_fields, [&](const auto& entry) { return is_field(field, entry.first); });
    if (known != std::end(k_fields)) {
      kernel.*known->second = figure;
    } else if (figure &&
               (std::string_view("smem").starts_with(field) || std::string_view("bytes").starts_with(field) ||
                contains(field, "shared") || contains(field, "smem"))) {
      // Cut off or renamed, so the absence of "smem" no longer means zero.
      kernel.shared_memory = kernel.shared_memory == 0 ? Figure() : kernel.shared_memory;
    }
  }
}

} // namespace kb
