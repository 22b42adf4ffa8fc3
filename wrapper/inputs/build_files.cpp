#include "inputs/build_files.hpp"

#include "binary/archive.hpp"
#include "binary/cubin.hpp"
#include "inputs/known_code.hpp"
#include "store/record.hpp"
#include "sys/error.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_run_cache_name = ".kernel-budget-cache";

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
    head = read_head(file, sizeof(Elf64_Ehdr));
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

/// Triton's cache has thousands of these, each named by a SHA-256 in base 16, 32 or 64.
bool is_cache_entry(const fs::path& folder) {
  const std::string name = folder.filename();
  return name.size() >= 43 && std::ranges::all_of(name, [](char c) { return is_word(c) || c == '-'; });
}

bool is_cuda_object(const fs::path& file) {
  return (file.extension() == ".o" || file.extension() == ".obj") && !read_device_code(file).empty();
}

bool is_sign_of_build(const fs::path& file) {
  return is_record_name(file) || file.native().ends_with("/CMakeCache.txt") ||
         file.native().ends_with("/meson-private/coredata.dat") || is_cuda_object(file);
}

bool has_records_elsewhere(const fs::path& folder) {
  const std::string elsewhere = environment("KERNEL_BUDGET_RECORDS");
  return !elsewhere.empty() &&
         std::ranges::any_of(find_records(absolute_path(elsewhere)), [&](const fs::path& record) {
           return is_inside(output_of_record(record), folder);
         });
}

class FolderWalk {
public:
  FolderWalk(const fs::path& top, const PathTest& is_taken)
      : m_top(top), m_real_top(fs::canonical(top)), m_is_taken(is_taken) {}

  FolderListing run() {
    walk_files(
        m_top, [&](const fs::path& folder) { return enter(folder); },
        [&](const fs::path& file) { visit(file); });
    std::ranges::sort(m_found.records);
    std::ranges::sort(m_found.files);
    return std::move(m_found);
  }

private:
  bool is_taken(const fs::path& path) const { return m_is_taken && m_is_taken(path); }

  bool enter(const fs::path& folder) {
    if (is_taken(folder)) {
      return false;
    }
    if (access(folder.c_str(), R_OK | X_OK) != 0) {
      m_found.unreadable.push_back(closed_to_us(folder));
      return false;
    }
    if (is_package_environment(folder)) {
      m_found.left_out.push_back({folder, "a Python or conda environment"});
      return false;
    }
    if (folder.filename() == k_run_cache_name) {
      m_found.left_out.push_back(
          {folder, "the caches of `kernel-budget run`; to check them, give it as an input"});
      return false;
    }
    return may_hold_outputs(folder);
  }

  void visit(const fs::path& path) {
    if (is_taken(path)) {
      return;
    }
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
      m_found.files.push_back(path);
    } else if (is_folder(path)) {
      m_found.left_out.push_back(
          {path, "a link to a folder elsewhere; to check that, give it as an input too"});
    }
  }

  fs::path m_top;
  fs::path m_real_top;
  const PathTest& m_is_taken;
  FolderListing m_found;
};

} // namespace

FolderListing list_folder(const fs::path& directory, const PathTest& is_taken) {
  return FolderWalk(directory, is_taken).run();
}

Unmeasured closed_to_us(const fs::path& path) {
  return {path, "", "it may hold device code, but cannot be opened; mend its permissions"};
}

bool has_build_files(const fs::path& folder) {
  const auto names = {"CMakeCache.txt", "cmake_install.cmake", "build.ninja",          "Makefile",
                      "makefile",       "GNUmakefile",         "compile_commands.json"};
  return std::ranges::any_of(names, [&](const char* name) { return is_file(folder / name); });
}

bool is_build_directory(const fs::path& folder) {
  bool found = has_build_files(folder) || has_records_elsewhere(absolute_path(folder));
  const auto enter = [&](const fs::path& inner) {
    return !found && !is_cache_entry(inner) && may_hold_outputs(inner) && !is_package_environment(inner);
  };
  walk_files(folder, enter, [&](const fs::path& file) { found = found || is_sign_of_build(file); });
  return found;
}

BuildFiles find_build_files(const fs::path& directory) {
  FolderListing listing = list_folder(directory, {});
  BuildFiles found{.records = std::move(listing.records),
                   .left_out = std::move(listing.left_out),
                   .unreadable = std::move(listing.unreadable)};
  const std::vector<fs::path>& files = listing.files;
  std::vector<FileKind> kinds(files.size());
  parallel_for_small(kinds.size(), [&](std::size_t i) { kinds[i] = kind_of(files[i]); });
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == FileKind::object) {
      found.objects.push_back(files[i]);
    } else if (kinds[i] == FileKind::library) {
      found.libraries.push_back(files[i]);
    } else if (kinds[i] == FileKind::unreadable) {
      found.unreadable.push_back(closed_to_us(files[i]));
    }
  }
  return found;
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
