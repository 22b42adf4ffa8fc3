#include "inputs/code_search.hpp"

#include "inputs/build_files.hpp"
#include "inputs/profile_folder.hpp"
#include "inputs/triton/cache.hpp"
#include "inputs/unpack.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

/// NVRTC's users and other compilers keep the PTX beside what they made of it.
bool is_compiled_beside(const fs::path& file) {
  return file.extension() == ".ptx" && (is_file(fs::path(file).replace_extension(".cubin")) ||
                                        is_file(fs::path(file).replace_extension(".fatbin")));
}

/// For each FFT callback, CuPy links all of cuFFT into a module in its cache, from a copy that it keeps
/// there.
bool is_cupys_copy_of_cufft(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("cupy_callback_") ||
         (name.starts_with("libcufft_static_") && contains(name, "_sm"));
}

bool is_worth_unpacking(const fs::path& name, std::string_view head) {
  return content_of(name, head) != Content::other || may_describe_triton_kernel(name);
}

/// Empty if it cannot be opened. A broken link is taken at its name.
std::optional<Content> content_of_file(const fs::path& path) {
  try {
    return content_of(path, read_head(path, k_head_size));
  } catch (const Error&) {
    const bool is_harmless = !is_file(path) && content_of(path, "") == Content::other;
    return is_harmless ? std::optional(Content::other) : std::nullopt;
  }
}

/// A build makes "libk.so" before the "libk.so.1" that it leads to.
bool is_broken_link_to_neighbour(const fs::path& path) {
  std::error_code is_no_link;
  const fs::path target = fs::read_symlink(path, is_no_link);
  return !is_no_link && !target.has_parent_path() && !is_file(path);
}

/// Drops each link to a file that is there under another name too.
void drop_second_names(std::vector<FoundFile>& files) {
  const auto identity_of = [](const FoundFile& file) {
    const FileState state = file_state(file.path.c_str()).value_or(FileState());
    return std::pair(state.inode, state.changed);
  };
  const auto is_link = [](const FoundFile& file) { return fs::is_symlink(file.path); };
  std::set<std::pair<std::uint64_t, std::int64_t>> seen;
  for (const FoundFile& file : files) {
    if (!is_link(file)) {
      seen.insert(identity_of(file));
    }
  }
  std::erase_if(
      files, [&](const FoundFile& file) { return is_link(file) && !seen.insert(identity_of(file)).second; });
}

/// Where a listing is from: a folder, or an archive that has been unpacked into one.
struct SearchedPlace {
  fs::path top;
  std::string package; ///< Its FoundFile::place; empty for a folder.
  PackageUnpacker* unpacker = nullptr;
  int depth = 0;

  /// The user has never seen the scratch folder.
  std::string of(const fs::path& path) const {
    return package.empty() ? path.native() : sprint("{}({})", package, path.lexically_relative(top).native());
  }
};

class CodeSearch {
public:
  CodeSearch(Packages packages, const Progress& progress) : m_packages(packages), m_progress(progress) {}

  void add_listing(FolderListing listing, const SearchedPlace& place) {
    std::ranges::move(take_profiles(listing.folders), std::back_inserter(m_found.profiles));
    add_triton_entries(listing, place);
    for (const FoundFile& file : recognise(listing, place)) {
      if (file.content == Content::package) {
        add_found_package(file, place);
      } else if (is_cupys_copy_of_cufft(file.path)) {
        m_found.aside.left_out.push_back({file.place, "CuPy's copy of cuFFT"});
      } else if (!is_compiled_beside(file.path)) {
        m_found.files.push_back(file);
      }
    }
    for (const Unmeasured& gap : listing.aside.unmeasured) {
      m_found.aside.unmeasured.push_back({place.of(gap.source), "", gap.reason});
    }
    for (const LeftOut& item : listing.aside.left_out) {
      m_found.aside.left_out.push_back({place.of(item.path), item.reason});
    }
  }

  void add_package(const FoundFile& package, const SearchedPlace& outer) {
    PackageUnpacker own(package.path);
    PackageUnpacker& unpacker = outer.unpacker == nullptr ? own : *outer.unpacker;
    const fs::path folder = unpacker.unpack(package, outer.depth + 1, is_worth_unpacking, m_progress);
    add_listing(list_folder(folder), {folder, package.place, &unpacker, outer.depth + 1});
  }

  FoundCode take() { return std::move(m_found); }

private:
  void add_triton_entries(FolderListing& listing, const SearchedPlace& place) {
    try {
      Measurements entries = take_triton_entries(listing.folders, m_progress);
      for (Unmeasured& gap : entries.unmeasured) {
        gap.source = place.of(gap.source);
      }
      if (entries != Measurements()) {
        m_found.triton.push_back(std::move(entries));
      }
    } catch (const Error& error) {
      throw place.package.empty() ? error
                                  : Error("{}", replace_all(error.what(), place.top.native(), place.package));
    }
  }

  /// The files that are of some kind. Records and what cannot be opened are noted on the way.
  std::vector<FoundFile> recognise(const FolderListing& listing, const SearchedPlace& place) {
    const std::vector<fs::path> paths = listing.paths();
    std::vector<std::optional<Content>> contents(paths.size());
    parallel_for_small(paths.size(), [&](std::size_t i) { contents[i] = content_of_file(paths[i]); });
    std::vector<FoundFile> files;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const fs::path& path = paths[i];
      const std::optional<Content> content = contents[i];
      if (is_record_name(path.native()) && place.package.empty()) {
        m_found.records.push_back(path);
      } else if (!content && !is_broken_link_to_neighbour(path)) {
        m_found.aside.unmeasured.push_back(closed_to_us(place.of(path)));
      } else if (content && content != Content::other) {
        files.push_back({path, place.of(path), path.lexically_relative(place.top), *content});
      }
    }
    drop_second_names(files);
    return files;
  }

  void add_found_package(const FoundFile& package, const SearchedPlace& place) {
    if (m_packages == Packages::shut) {
      return;
    }
    try {
      add_package(package, place);
    } catch (const Error& error) {
      if (m_packages == Packages::strict && is_named_as_package(package.name)) {
        throw;
      }
      m_found.aside.unmeasured.push_back({package.place, "", package.problem_in(error)});
    }
    if (package.is_member()) {
      remove_file(package.path);
    }
  }

  Packages m_packages;
  const Progress& m_progress;
  FoundCode m_found;
};

} // namespace

FoundCode search_folder(FolderListing listing, Packages packages, const Progress& progress) {
  CodeSearch search(packages, progress);
  const SearchedPlace place{listing.top};
  search.add_listing(std::move(listing), place);
  return search.take();
}

FoundCode search_package(const FoundFile& package, const Progress& progress) {
  CodeSearch search(Packages::strict, progress);
  search.add_package(package, {});
  return search.take();
}

bool read_loose_code(FoundCode& found, const InputOptions& options, RawInputs& inputs) {
  const bool has_files = read_found_files(found.files, options, inputs);
  if (!has_files && found.triton.empty() && found.profiles.empty() && found.aside.unmeasured.empty()) {
    return false;
  }
  for (const fs::path& profile : found.profiles) {
    read_profile_folder(profile, options, inputs);
  }
  for (Measurements& entries : found.triton) {
    inputs.add({std::move(entries)});
  }
  if (found.aside != Measurements()) {
    inputs.add({std::move(found.aside)});
  }
  return true;
}

} // namespace kb
