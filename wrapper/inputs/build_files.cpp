#include "inputs/build_files.hpp"

#include "binary/archive.hpp"
#include "binary/cubin.hpp"
#include "store/record.hpp"
#include "sys/error.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>

namespace kb {

namespace {

enum class FileKind : std::uint8_t { other, object, library, unreadable };

bool is_record_name(const fs::path& file) {
  return file.native().ends_with(k_record_suffix);
}

bool may_hold_outputs(const fs::path& folder) {
  return folder.filename() != ".git" && !is_probe_path(folder / "");
}

bool is_package_environment(const fs::path& folder) {
  return is_file(folder / "pyvenv.cfg") || is_folder(folder / "conda-meta");
}

FileKind kind_of(const fs::path& file) {
  std::string head;
  try {
    read_some(open_for_reading(file).get(), head, sizeof(Elf64_Ehdr), file.native());
  } catch (const Error&) {
    return is_file(file) ? FileKind::unreadable : FileKind::other;
  }
  if (!looks_like_binary(head)) {
    return FileKind::other;
  }
  constexpr std::size_t k_type = offsetof(Elf64_Ehdr, e_type);
  const bool is_linked =
      head.starts_with(ELFMAG) && head.size() > k_type && head[k_type] != ET_REL && !binary::is_cubin(head);
  return is_linked || binary::is_archive(head) || binary::is_thin_archive(head) ? FileKind::library
                                                                                : FileKind::object;
}

Unmeasured closed_to_us(const fs::path& path) {
  return {path, "", "it may hold device code, but cannot be opened; mend its permissions"};
}

class BuildWalk {
public:
  explicit BuildWalk(const fs::path& top) : m_top(top), m_real_top(fs::canonical(top)) {}

  BuildFiles run() {
    walk_files(
        m_top, [&](const fs::path& folder) { return enter(folder); },
        [&](const fs::path& file) { visit(file); });
    std::ranges::sort(m_found.records);
    std::ranges::sort(m_others);
    std::vector<FileKind> kinds(m_others.size());
    parallel_for_small(kinds.size(), [&](std::size_t i) { kinds[i] = kind_of(m_others[i]); });
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      if (kinds[i] == FileKind::object) {
        m_found.objects.push_back(m_others[i]);
      } else if (kinds[i] == FileKind::library) {
        m_found.libraries.push_back(m_others[i]);
      } else if (kinds[i] == FileKind::unreadable) {
        m_found.unreadable.push_back(closed_to_us(m_others[i]));
      }
    }
    return std::move(m_found);
  }

private:
  bool enter(const fs::path& folder) {
    if (access(folder.c_str(), R_OK | X_OK) != 0) {
      m_found.unreadable.push_back(closed_to_us(folder));
      return false;
    }
    if (is_package_environment(folder)) {
      m_found.left_out.push_back({folder, "a Python or conda environment"});
      return false;
    }
    return may_hold_outputs(folder);
  }

  void visit(const fs::path& path) {
    if (is_record_name(path)) {
      m_found.records.push_back(path);
      return;
    }
    std::error_code ignored;
    const bool found_by_its_own_name =
        fs::is_symlink(path, ignored) && is_inside(fs::canonical(path, ignored), m_real_top);
    if (found_by_its_own_name || path.native().ends_with(k_held_suffix)) {
      return;
    }
    if (is_file(path)) {
      m_others.push_back(path);
    } else if (is_folder(path)) {
      m_found.left_out.push_back(
          {path, "a link to a folder elsewhere; to check that, give it as an input too"});
    }
  }

  fs::path m_top;
  fs::path m_real_top;
  std::vector<fs::path> m_others;
  BuildFiles m_found;
};

} // namespace

BuildFiles find_build_files(const fs::path& directory) {
  return BuildWalk(directory).run();
}

std::vector<fs::path> find_records(const fs::path& directory) {
  std::vector<fs::path> paths;
  walk_files(directory, may_hold_outputs, [&](const fs::path& file) {
    if (is_record_name(file)) {
      paths.push_back(file);
    }
  });
  std::ranges::sort(paths);
  return paths;
}

} // namespace kb
