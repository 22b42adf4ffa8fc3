#include "explain/source_texts.hpp"

#include "sys/error.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_max_source_bytes = 16 * k_mib;
constexpr std::string_view k_source_extensions[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx",
                                                    ".h",   ".hh",  ".hpp", ".hxx", ".inc", ".inl",
                                                    ".ipp", ".tcc", ".tpp", ".py"};

} // namespace

std::vector<std::string> source_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (text = without_bom(text); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return lines;
}

std::vector<std::string> source_files(const sass::Code& code) {
  std::set<std::string_view> files;
  for (const sass::Function& function : code.functions) {
    const sass::Lines& lines = function.lines;
    for (sass::Index index = 0; index < lines.frame_of.size(); ++index) {
      if (const sass::Index frame = lines.user_frame(index); frame != sass::k_none) {
        files.insert(lines.files[lines.frames[frame].file].path);
      }
    }
  }
  return {files.begin(), files.end()};
}

std::optional<std::vector<std::string>> read_source(const fs::path& path) {
  if (std::ranges::count(k_source_extensions, lowercase(path.extension().native())) == 0 || !is_file(path)) {
    return std::nullopt;
  }
  try {
    return source_lines(read_file(path, k_max_source_bytes));
  } catch (const Error&) {
    return std::nullopt;
  }
}

} // namespace kb
