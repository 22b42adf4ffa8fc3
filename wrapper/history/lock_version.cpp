#include "history/lock_version.hpp"

#include "baseline/lock_file.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

bool is_same_view(std::string_view one, std::string_view other) {
  return one.data() == other.data() && one.size() == other.size();
}

FileLines lines_not_in(FileLines lines, FileLines other) {
  std::ranges::sort(other);
  std::erase_if(lines, [&](std::string_view line) { return std::ranges::binary_search(other, line); });
  return lines;
}

/// The line numbers of an excerpt would mislead, and the reader's remedies are for today's file.
Baseline parse_excerpt(const std::string& text) {
  try {
    return parse_baseline(text, "");
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const std::string_view problem = message.substr(message.find(' ') + 1);
    throw Error("{}", problem.substr(0, problem.find("; ")));
  }
}

} // namespace

LockVersion::LockVersion(const FileLines& lines) {
  FileLines head;
  FileLines* block = &head;
  for (const std::string_view whole : lines) {
    const std::string_view line = trim(block == &head ? without_bom(whole) : whole);
    if (line.empty() || line[0] == '#') {
      continue;
    }
    if (line.starts_with("<<<<<<<")) {
      throw Error("it has merge conflict markers");
    }
    if (line[0] == '[') {
      block = &m_blocks[line];
    } else {
      block->push_back(line);
    }
  }
  if (head.empty() && m_blocks.empty()) {
    return;
  }
  if (block->empty() || block->back() != "end") {
    throw Error("it is cut off");
  }
  block->pop_back();
  m_version_line = head.empty() ? "" : head.front();
  parse_excerpt(m_version_line + "\nend\n");
}

Baseline LockVersion::rows_not_in(const LockVersion& other) const {
  std::string text = m_version_line + "\n";
  for (const auto& [header, lines] : m_blocks) {
    const auto twin = other.m_blocks.find(header);
    const bool has_twin = twin != other.m_blocks.end();
    if (has_twin && std::ranges::equal(lines, twin->second, is_same_view)) {
      continue;
    }
    text.append(header).push_back('\n');
    for (const std::string_view line : has_twin ? lines_not_in(lines, twin->second) : lines) {
      text.append(line).push_back('\n');
    }
  }
  Baseline rows = parse_excerpt(text + "end\n");
  normalise(rows);
  return rows;
}

} // namespace kb
