#include "baseline/lock_comments.hpp"

#include "store/signatures.hpp"

#include <map>
#include <set>
#include <vector>

namespace kb {

namespace {

struct LockLine {
  std::string_view text;
  std::string anchor; ///< What stays of the line when its figures change. Empty for a comment.
};

std::vector<LockLine> lock_lines(std::string_view text) {
  std::vector<LockLine> lines;
  std::string_view block;
  for (const std::string_view whole : split(without_bom(text), '\n')) {
    const std::string_view line = trim(whole);
    block = line.starts_with('[') ? line : block;
    if (line.empty() || line.starts_with(k_lock_title)) {
      continue;
    }
    const std::size_t facts = line.rfind(' ', line.find('='));
    const std::size_t name = std::min(line.find(" kernel ", facts), line.find(" function ", facts));
    if (line.starts_with('#')) {
      lines.push_back({line});
    } else if (name != std::string_view::npos && !line.starts_with('[')) {
      lines.push_back({line, sprint("{}{}{}", block, line.substr(0, facts), line.substr(name))});
    } else {
      lines.push_back({line, line.starts_with("version ") ? "version" : std::string(line)});
    }
  }
  return lines;
}

} // namespace

std::string with_comments_of(std::string_view text, std::string_view earlier, std::string_view except) {
  const std::vector<LockLine> lines = lock_lines(text);
  std::map<std::string_view, std::string> comments; // By the anchor that they go before.
  std::set<std::string_view> unwanted;
  for (const LockLine& line : lines) {
    comments[line.anchor];
    unwanted.insert(line.text);
  }
  for (const LockLine& line : lock_lines(except)) {
    unwanted.insert(line.text);
  }
  std::string waiting;
  for (const LockLine& line : lock_lines(earlier)) {
    if (line.anchor.empty()) {
      waiting += unwanted.contains(line.text) ? "" : sprint("{}\n", line.text);
    } else if (const auto place = comments.find(line.anchor); place != comments.end()) {
      place->second += std::exchange(waiting, "");
    }
  }
  std::string result;
  std::size_t copied = 0;
  for (const LockLine& line : lines) {
    const auto start = static_cast<std::size_t>(line.text.data() - text.data());
    result.append(text.substr(copied, start - copied)).append(std::exchange(comments[line.anchor], ""));
    copied = start;
  }
  return result.append(text.substr(copied));
}

} // namespace kb
