#include "inputs/folder_listing.hpp"

#include "compiler/invocation.hpp"
#include "store/record.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <set>

namespace kb {

namespace {

/// Empty for a folder that is to be entered.
std::string_view why_not_entered(const fs::path& folder) {
  if (is_file(folder / "pyvenv.cfg") || is_folder(folder / "conda-meta")) {
    return "a Python or conda environment";
  }
  if (folder.filename() == ".kernel-budget-cache") {
    return "the caches of `kernel-budget run`; to check them, give it as an input";
  }
  return "";
}

class FolderWalk {
public:
  /// Links are followed last, so that a folder which has a name of its own is listed under that.
  FolderListing run(const fs::path& top) {
    const fs::path real_top = fs::canonical(top);
    m_listing.top = top;
    m_seen.insert(real_top);
    list(top, real_top);
    for (; !m_links.empty(); m_links.pop_front()) {
      const fs::path& link = m_links.front();
      if (const fs::path real = fs::canonical(link); real != real_top && is_inside(real_top, real)) {
        m_listing.aside.left_out.push_back({link, "a link to a folder above this one"});
      } else {
        enter(link, real);
      }
    }
    return std::move(m_listing);
  }

private:
  void enter(const fs::path& folder, const fs::path& real) {
    if (!may_hold_outputs(folder) || !m_seen.insert(real).second) {
      return;
    }
    if (const std::string_view reason = why_not_entered(folder); !reason.empty()) {
      m_listing.aside.left_out.push_back({folder, std::string(reason)});
    } else {
      list(folder, real);
    }
  }

  void list(const fs::path& folder, const fs::path& real) {
    std::vector<std::string> files;
    std::set<fs::path> subfolders;
    std::set<fs::path> links;
    std::error_code error;
    for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
      std::error_code is_broken_link;
      if (it->is_directory(is_broken_link)) {
        (it->is_symlink() ? links : subfolders).insert(it->path());
      } else if ((is_broken_link || it->is_regular_file()) && !it->path().native().ends_with(k_held_suffix)) {
        files.push_back(it->path().filename());
      }
    }
    if (error || access(folder.c_str(), X_OK) != 0) {
      m_listing.aside.unmeasured.push_back(closed_to_us(folder));
      return;
    }
    std::ranges::sort(files);
    m_listing.folders.push_back({folder, std::move(files)});
    m_links.insert(m_links.end(), links.begin(), links.end());
    for (const fs::path& subfolder : subfolders) {
      enter(subfolder, real / subfolder.filename());
    }
  }

  FolderListing m_listing;
  std::set<std::string> m_seen; ///< Folders, with their links resolved.
  std::deque<fs::path> m_links;
};

} // namespace

std::vector<fs::path> FolderListing::paths() const {
  std::vector<fs::path> all;
  for (const ListedFolder& folder : folders) {
    for (const std::string& file : folder.files) {
      all.push_back(folder.path / file);
    }
  }
  std::ranges::sort(all);
  return all;
}

FolderListing list_folder(const fs::path& top) {
  return FolderWalk().run(top);
}

Unmeasured closed_to_us(const fs::path& path) {
  return {path, "", "it may hold device code, but cannot be opened; fix its permissions, or its link"};
}

bool may_hold_outputs(const fs::path& folder) {
  return folder.filename() != ".git" && !is_probe_path(folder / "");
}

} // namespace kb
