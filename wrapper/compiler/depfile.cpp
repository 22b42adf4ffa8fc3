#include "compiler/depfile.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

std::size_t first_rule_end(std::string_view text) {
  std::size_t end = text.find('\n');
  while (end != std::string_view::npos && (end == 0 || text[end - 1] == '\\')) {
    end = text.find('\n', end + 1);
  }
  return std::min(end, text.size());
}

bool ends_plain_text(char c) {
  return c == ' ' || c == '\t' || c == '\\' || c == '$';
}

} // namespace

std::vector<std::string> depfile_inputs(std::string_view text) {
  text = text.substr(0, first_rule_end(text));
  const std::size_t colon = text.find(": ");
  text.remove_prefix(colon == std::string_view::npos ? text.size() : colon + 1);
  std::vector<std::string> inputs(1);
  while (!text.empty()) {
    if (consume(text, "\\\n") || consume(text, " ") || consume(text, "\t")) {
      if (!inputs.back().empty()) {
        inputs.emplace_back();
      }
      continue;
    }
    const bool escaped = text.starts_with("\\ ") || text.starts_with("\\#") || text.starts_with("$$");
    text.remove_prefix(escaped ? 1 : 0);
    const auto end =
        static_cast<std::size_t>(std::find_if(text.begin() + 1, text.end(), ends_plain_text) - text.begin());
    inputs.back() += text.substr(0, end);
    text.remove_prefix(end);
  }
  if (inputs.back().empty()) {
    inputs.pop_back();
  }
  return inputs;
}

std::string depfile_with(std::string_view text, const std::vector<fs::path>& files) {
  const std::size_t end = first_rule_end(text);
  std::string result(text.substr(0, end));
  std::string empty_rules;
  for (const fs::path& file : files) {
    if (const std::string name = depfile_escaped(file); !name.empty()) {
      result += sprint(" \\\n    {}", name);
      empty_rules += sprint("{}:\n", name);
    }
  }
  result.append(text.substr(end)).append(result.ends_with('\n') ? "" : "\n").append(empty_rules);
  return result;
}

std::string depfile_escaped(const fs::path& file) {
  // make would read these as a recipe, an assignment, a pattern or a wildcard; Ninja ends a name at the
  // others. They are usually in the name of the checkout, which a relative path leaves out.
  const auto is_odd = [](const fs::path& path) {
    return path.native().find_first_of("\n\r\t\\;=%|*?<>\"`^&'") != std::string::npos;
  };
  const fs::path path = is_odd(file) ? fs::proximate(file) : file;
  if (is_odd(path)) {
    return "";
  }
  std::string escaped;
  for (const char c : path.native()) {
    escaped.append(c == '$' ? "$" : c == ' ' || c == '#' || c == ':' ? "\\" : "").push_back(c);
  }
  return escaped;
}

std::string depfile_warnings(const std::vector<fs::path>& files) {
  std::string text;
  for (const fs::path& file : files) {
    if (depfile_escaped(file).empty()) {
      text +=
          sprint("{}: warning: a depfile cannot hold this path, so the build will not notice edits to it; "
                 "rename it, or run `kernel-budget check`\n",
                 printable(file.native()));
    }
  }
  return text;
}

} // namespace kb
