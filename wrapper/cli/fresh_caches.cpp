#include "cli/fresh_caches.hpp"

#include "sys/error.hpp"

#include <sys/file.h>

#include <algorithm>
#include <cstdlib>

namespace kb {

namespace {

struct CacheVariable {
  const char* name;
  const char* subfolder;
};

constexpr CacheVariable k_cache_variables[] = {
    {"TRITON_CACHE_DIR", "triton"}, {"TORCHINDUCTOR_CACHE_DIR", "inductor"}, {"CUPY_CACHE_DIR", "cupy"}};

/// These record the autotuner's winner and CuPy's source text.
constexpr const char* k_helpful_switches[] = {"TRITON_CACHE_AUTOTUNING", "CUPY_CACHE_SAVE_CUDA_SOURCE"};

/// With these, kernels, their lines or their parameters would not reach the caches.
constexpr const char* k_hiding_switches[] = {"CUPY_CACHE_IN_MEMORY", "TORCHINDUCTOR_FORCE_DISABLE_CACHES",
                                             "TORCH_COMPILE_FORCE_DISABLE_CACHES", "TRITON_DISABLE_LINE_INFO",
                                             "TRITON_STORE_BINARY_ONLY"};

/// Backup programs know the first line. The second shows that the folder is ours to empty.
constexpr std::string_view k_cache_tag =
    "Signature: 8a477f597d28d172789f06886806bc55\n"
    "# `kernel-budget run` made this folder, and empties it each time.\n";

} // namespace

FreshCaches::FreshCaches(const fs::path& folder) : m_folder(absolute_path(folder)) {
  const std::string shown = printable(display_path(m_folder));
  if (std::error_code error; !fs::create_directories(m_folder, error) && error) {
    throw Error("{}: cannot make this folder: {}; name another with --cache", shown, error.message());
  }
  if (is_inside(fs::current_path(), fs::canonical(m_folder))) {
    throw Error(
        "{}: the cache folder is emptied, so it cannot hold the working directory; name another with --cache",
        shown);
  }
  m_lock = open_for_reading(m_folder);
  if (flock(m_lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("{}: another `kernel-budget run` is using this folder; name another with --cache", shown);
  }
  const fs::path tag = m_folder / "CACHEDIR.TAG";
  const bool is_ours = is_file(tag) && read_file(tag, k_mib) == k_cache_tag;
  if (!is_ours && !fs::is_empty(m_folder)) {
    throw Error(
        "{}: this folder has files that `kernel-budget run` did not make; give --cache a new or empty one",
        shown);
  }
  write_file(tag, k_cache_tag);
  // A cache manager may have made folders of its own beside ours.
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(m_folder), {})) {
    if (path != tag) {
      fs::remove_all(path);
    }
  }
  write_file(m_folder / ".gitignore", "*\n");
  for (const CacheVariable& variable : k_cache_variables) {
    fs::create_directory(m_folder / variable.subfolder);
  }
}

void FreshCaches::export_variables() const {
  for (const CacheVariable& variable : k_cache_variables) {
    setenv(variable.name, (m_folder / variable.subfolder).c_str(), 1);
  }
  for (const char* name : k_helpful_switches) {
    setenv(name, "1", 0);
  }
  std::ranges::for_each(k_hiding_switches, unsetenv);
}

bool FreshCaches::has_code() const {
  const fs::recursive_directory_iterator files(m_folder, fs::directory_options::skip_permission_denied);
  return std::any_of(begin(files), end(files),
                     [](const fs::directory_entry& file) { return file.path().extension() == ".cubin"; });
}

} // namespace kb
