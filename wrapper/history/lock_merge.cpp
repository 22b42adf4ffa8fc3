#include "history/lock_merge.hpp"

#include "baseline/lock_file.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

/// Null stands for a side that does not have the row.
struct Dispute {
  const BaselineRow* ours = nullptr;
  const BaselineRow* theirs = nullptr;
};

bool sides_agree(const BaselineRow* one, const BaselineRow* other) {
  if (one == nullptr || other == nullptr) {
    return one == other;
  }
  return same_facts(*one, *other) && one->usage == other->usage && one->later_facts == other->later_facts;
}

/// The lines of a lock file that are rows, in its order.
std::vector<std::string_view> row_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text.substr(std::min(text.find("\n["), text.size())), '\n');
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('[') || line == "end"; });
  return lines;
}

std::string side_text(const BaselineRow* row) {
  return row == nullptr ? "" : sprint("{}\n", row_lines(baseline_text({*row})).front());
}

/// `disputes` are by the place of their row in `text`.
std::string with_markers(std::string_view text, const std::map<std::size_t, Dispute>& disputes) {
  const std::vector<std::string_view> lines = row_lines(text);
  std::string marked;
  std::size_t copied = 0;
  for (const auto& [place, dispute] : disputes) {
    const auto start = static_cast<std::size_t>(lines[place].data() - text.data());
    marked += text.substr(copied, start - copied);
    marked += sprint("<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n", side_text(dispute.ours),
                     side_text(dispute.theirs));
    copied = start + lines[place].size() + 1;
  }
  marked += text.substr(copied);
  return marked;
}

} // namespace

MergedLock merge_locks(Baseline base, Baseline ours, Baseline theirs) {
  Baseline keys = ours;
  keys.insert(keys.end(), theirs.begin(), theirs.end());
  for (Baseline* rows : {&base, &ours, &theirs, &keys}) {
    normalise(*rows);
  }
  const Labels labels = labels_of(keys);
  MergedLock merged;
  Baseline rows;
  std::map<std::size_t, Dispute> disputes;
  for (const BaselineRow& key : keys) {
    const BaselineRow* old_row = row_with_key(base, key);
    const BaselineRow* our_row = row_with_key(ours, key);
    const BaselineRow* their_row = row_with_key(theirs, key);
    const BaselineRow* kept = &key;
    if (sides_agree(our_row, old_row)) {
      kept = their_row;
    } else if (sides_agree(their_row, old_row) || sides_agree(our_row, their_row)) {
      kept = our_row;
    } else {
      disputes[rows.size()] = {our_row, their_row};
      merged.disputed.push_back(labels.with_arch(key.name, key.arch));
    }
    if (kept != nullptr) {
      rows.push_back(*kept);
    }
  }
  merged.text = with_markers(baseline_text(std::move(rows)), disputes);
  return merged;
}

} // namespace kb
