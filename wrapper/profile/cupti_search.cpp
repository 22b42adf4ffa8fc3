#include "profile/cupti_search.hpp"

#include "sys/process.hpp"

#include <glob.h>

namespace kb {

namespace {

void add_matches(const fs::path& pattern, std::vector<std::string>& found) {
  glob_t matches{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &matches);
  found.insert(found.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
}

std::vector<fs::path> toolkit_folders() {
  std::vector<fs::path> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (!environment(variable).empty()) {
      folders.emplace_back(environment(variable));
    }
  }
  for (const fs::path& nvcc : find_programs("nvcc")) {
    folders.push_back(fs::weakly_canonical(nvcc).parent_path().parent_path());
  }
  folders.emplace_back("/{usr/local,opt}/cuda*");
  return folders;
}

} // namespace

std::vector<std::string> find_cupti() {
  std::vector<std::string> found;
  // Python's comes first, as PyTorch may load it later, and must then find the version that it was built
  // with.
  for (const fs::path& python : find_programs("python3")) {
    add_matches(python.parent_path().parent_path() /
                    "lib/python*/site-packages/nvidia/*/lib/libcupti.so.1[23]",
                found);
  }
  found.insert(found.end(), {"libcupti.so.13", "libcupti.so.12"});
  for (const fs::path& toolkit : toolkit_folders()) {
    add_matches(toolkit / "{lib64,lib,extras/CUPTI/lib64,targets/*/lib}/libcupti.so.1[23]", found);
  }
  return found;
}

bool has_gpu_device() {
  // The others are those of WSL and of Jetson.
  std::vector<std::string> devices;
  add_matches("/dev/{nvidiactl,dxg,nvmap}", devices);
  return !devices.empty();
}

} // namespace kb
