#include "explain/alignment.hpp"

#include "sys/file.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cmath>
#include <set>

// The earlier text is usually gone, because the file was edited in place. So a line is known by the
// instructions that it became, and the two builds' lines are paired in order, as diff pairs text.

namespace kb {

namespace {

constexpr double k_same_text_score = 3;
constexpr double k_same_place_score = 0.3;
constexpr double k_least_pair_score = 0.35;
constexpr std::size_t k_most_alignment_cells = 4'000'000;

struct CodeLine {
  std::int64_t number = 0;
  std::string_view text; ///< Empty if it is not known.
  std::map<std::string_view, int> mnemonics;
};

using CodeLines = std::vector<CodeLine>;
using LinePairs = std::map<std::size_t, std::size_t>;

std::map<std::string, CodeLines> code_lines_of(const KernelStudy& study) {
  std::map<std::string, std::map<std::int64_t, CodeLine>> found;
  for (const sass::Function& function : study.code.functions) {
    for (sass::Index index = 0; index < function.instructions.size(); ++index) {
      if (const auto place = function.lines.user_line(index)) {
        CodeLine& line = found[place->file][place->line];
        line.number = place->line;
        line.text = trim(study.text_at(*place).value_or(""));
        ++line.mnemonics[function.instructions[index].mnemonic];
      }
    }
  }
  std::map<std::string, CodeLines> files;
  for (auto& [file, lines] : found) {
    for (auto& [number, line] : lines) {
      files[file].push_back(std::move(line));
    }
  }
  return files;
}

/// From 0 to 1. Unrolling changes how many instructions a line has, so their kinds count most.
double code_likeness(const CodeLine& one, const CodeLine& other) {
  double shared = 0;
  for (const auto& [mnemonic, count] : one.mnemonics) {
    if (const auto twin = other.mnemonics.find(mnemonic); twin != other.mnemonics.end()) {
      shared += 0.8 + 0.2 * std::min(count, twin->second) / std::max(count, twin->second);
    }
  }
  return shared / std::sqrt(static_cast<double>(one.mnemonics.size() * other.mnemonics.size()));
}

bool has_same_text(const CodeLine& one, const CodeLine& other) {
  return !one.text.empty() && one.text == other.text;
}

/// Positive if the two are better paired than not.
double pair_score(const CodeLines& before, std::size_t i, const CodeLines& after, std::size_t j) {
  const auto is_as_far = [&](const CodeLine& old_end, const CodeLine& new_end) {
    return before[i].number - old_end.number == after[j].number - new_end.number;
  };
  return code_likeness(before[i], after[j]) + (has_same_text(before[i], after[j]) ? k_same_text_score : 0) +
         (is_as_far(before.front(), after.front()) ? k_same_place_score : 0) +
         (is_as_far(before.back(), after.back()) ? k_same_place_score : 0) - k_least_pair_score;
}

LinePairs pair_in_order(const CodeLines& before, const CodeLines& after) {
  LinePairs pairs;
  if (before.size() * after.size() > k_most_alignment_cells) {
    return pairs;
  }
  std::vector best(before.size() + 1, std::vector<double>(after.size() + 1));
  for (std::size_t i = 0; i < before.size(); ++i) {
    for (std::size_t j = 0; j < after.size(); ++j) {
      best[i + 1][j + 1] =
          std::max({best[i][j + 1], best[i + 1][j], best[i][j] + pair_score(before, i, after, j)});
    }
  }
  for (std::size_t i = before.size(), j = after.size(); i > 0 && j > 0;) {
    if (best[i][j] <= best[i - 1][j]) {
      --i;
    } else if (best[i][j] <= best[i][j - 1]) {
      --j;
    } else {
      --i;
      --j;
      pairs.emplace(i, j);
    }
  }
  return pairs;
}

/// A line that was moved past others is out of order, and is known only if it is unchanged.
void pair_moved_lines(const CodeLines& before, const CodeLines& after, LinePairs& pairs) {
  std::set<std::size_t> taken;
  for (const auto& [i, j] : pairs) {
    taken.insert(j);
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    for (std::size_t j = 0; j < after.size() && !pairs.contains(i); ++j) {
      const bool is_same = has_same_text(before[i], after[j]) || before[i].mnemonics == after[j].mnemonics;
      if (is_same && taken.insert(j).second) {
        pairs.emplace(i, j);
      }
    }
  }
}

std::string entry_file(const KernelStudy& study) {
  return study.has_lines() ? study.code.functions.front().lines.user_line(0).value_or(Location()).file : "";
}

/// The file whose path ends most like `path`; empty if none has its name.
std::string namesake_file(const std::string& path, const std::map<std::string, CodeLines>& files) {
  std::string best;
  std::ptrdiff_t longest = 0;
  for (const auto& [other, lines] : files) {
    const std::ptrdiff_t common =
        std::mismatch(path.rbegin(), path.rend(), other.rbegin(), other.rend()).first - path.rbegin();
    if (common > longest && fs::path(other).filename() == fs::path(path).filename()) {
      best = other;
      longest = common;
    }
  }
  return best;
}

} // namespace

LineAlignment::LineAlignment(const KernelStudy& before, const KernelStudy& after) {
  const auto new_files = code_lines_of(after);
  for (const auto& [file, old_lines] : code_lines_of(before)) {
    const auto twin =
        new_files.find(file == entry_file(before) ? entry_file(after) : namesake_file(file, new_files));
    if (twin == new_files.end()) {
      continue;
    }
    const CodeLines& new_lines = twin->second;
    LinePairs pairs = pair_in_order(old_lines, new_lines);
    pair_moved_lines(old_lines, new_lines, pairs);
    for (const auto& [i, j] : pairs) {
      m_pairs[{file, old_lines[i].number}] = {twin->first, new_lines[j].number};
    }
  }
}

std::optional<Location> LineAlignment::after(const Location& before) const {
  const auto found = m_pairs.find({before.file, before.line});
  return found == m_pairs.end() ? std::nullopt : std::optional(found->second);
}

} // namespace kb
