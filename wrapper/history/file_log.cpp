#include "history/file_log.hpp"

#include "sys/error.hpp"
#include "sys/scratch.hpp"

#include <algorithm>

namespace kb {

namespace {

struct Hunk {
  std::size_t start = 0; ///< The number of old lines before it.
  std::size_t removed = 0;
  FileLines added;
};

struct Patch {
  Commit commit;
  bool creates = false;
  std::vector<Hunk> hunks;
};

/// From "-12,3 +12,4 @@". With no lines removed, the first number is that of the line before.
Hunk parse_hunk_header(std::string_view header) {
  consume(header, "-");
  const std::int64_t line = consume_integer(header).value_or(0);
  const std::int64_t count = consume(header, ",") ? consume_integer(header).value_or(0) : 1;
  return {static_cast<std::size_t>(count == 0 ? line : line - 1), static_cast<std::size_t>(count)};
}

std::vector<Patch> parse_patches(std::string_view log) {
  std::vector<Patch> patches;
  bool in_hunk = false;
  for (std::string_view line : split(log, '\n')) {
    if (line.starts_with(k_commit_mark)) {
      patches.push_back({parse_commit(line)});
      in_hunk = false;
    } else if (patches.empty()) {
      continue;
    } else if (line.starts_with("diff ")) {
      in_hunk = false;
    } else if (line.starts_with("new file ")) {
      patches.back().creates = true;
      patches.back().hunks.clear(); // A link that became a file is removed first.
    } else if (consume(line, "@@ ")) {
      patches.back().hunks.push_back(parse_hunk_header(line));
      in_hunk = true;
    } else if (in_hunk && consume(line, "+")) {
      patches.back().hunks.back().added.push_back(line);
    }
  }
  return patches;
}

FileLines patched(std::span<const std::string_view> old_lines, const Patch& patch, const std::string& path) {
  FileLines lines;
  lines.reserve(old_lines.size());
  std::size_t copied = 0;
  const auto copy_until = [&](std::size_t end) {
    if (end < copied || end > old_lines.size()) {
      throw Error("{}: git's patch of commit {} does not fit the version before it; `git log --follow -p` "
                  "shows the file's history",
                  path, patch.commit.short_id());
    }
    const auto kept = old_lines.subspan(copied, end - copied);
    lines.insert(lines.end(), kept.begin(), kept.end());
  };
  for (const Hunk& hunk : patch.hunks) {
    copy_until(hunk.start);
    lines.insert(lines.end(), hunk.added.begin(), hunk.added.end());
    copied = hunk.start + hunk.removed;
  }
  copy_until(old_lines.size());
  return lines;
}

} // namespace

void for_each_version(const Repository& repository, const std::string& tip, const std::string& path,
                      const std::function<void(const Commit&, const FileLines&)>& visit) {
  // In a file, the log may have any size.
  const Scratch scratch;
  const fs::path file = scratch.path() / "log";
  repository.run({"log", "--follow", "--first-parent", "-m", "--patch", "--unified=0",
                  "--inter-hunk-context=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv",
                  k_commit_format, "--output=" + file.native(), tip, "--", path},
                 {}, &scratch.guardian());
  const MappedFile log(file);
  std::vector<Patch> patches = parse_patches(log.bytes());
  std::ranges::reverse(patches); // Git cannot follow renames with --reverse.
  FileLines lines;
  for (const Patch& patch : patches) {
    if (patch.creates) {
      lines.clear();
    }
    lines = patched(lines, patch, path);
    visit(patch.commit, lines);
  }
}

} // namespace kb
