#include "recorder/owner.hpp"

#include "recorder/sections.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string>

namespace kb::recorder {

namespace {

/// They lie between us and whoever called the driver.
constexpr std::string_view k_carriers[] = {"libcuda.so", "libcudart", "libcupti"};

constexpr std::string_view k_nvidia_files[] = {
    "libcublas",       "libcudnn",    "libcudss",    "libcufft",      "libcufile",       "libcurand",
    "libcusolver",     "libcusparse", "libcutensor", "libcustatevec", "libcudensitymat", "libcuequivariance",
    "libcue_ops",      "libnccl",     "libnpp",      "libnvblas",     "libnvcomp",       "libnvcuvid",
    "libnvidia-",      "libnvinfer",  "libnvjpeg",   "libnvoptix",    "libnvshmem",      "libnvtiff",
    "libtensorrt_rtx", "libcuinj"};

/// Parts of the names of kernels in NVIDIA's static libraries. A file has these names even if it is stripped.
constexpr std::string_view k_nvidia_kernels[] = {
    "cublasGemvParams",      "_ZN8cublasLt",    "_ZN5cudnn",         "_ZN8cusparse",
    "18kernel_arguments_tI", "_Z11getrf_pivot", "_Z13gen_sequenced", "ncclDevKernel"};

bool is_named(std::string_view path, std::span<const std::string_view> beginnings) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(beginnings, [&](std::string_view start) { return name.starts_with(start); });
}

bool names_nvidia_kernels(const NamedSection& section) {
  return section.name == ".rodata" && std::ranges::any_of(k_nvidia_kernels, [&](std::string_view name) {
           return memmem(section.bytes.data(), section.bytes.size(), name.data(), name.size()) != nullptr;
         });
}

bool has_nvidia_library_inside(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return false;
  }
  const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) {
    return false;
  }
  const bool is_found =
      std::ranges::any_of(sections_of({static_cast<char*>(bytes), size}), names_nvidia_kernels);
  munmap(bytes, size);
  return is_found;
}

bool is_nvidias_file(const std::string& path) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, bool>;
  const std::lock_guard lock(mutex);
  const auto [place, is_new] = known.try_emplace(path);
  if (is_new) {
    place->second = is_named(path, k_nvidia_files) || has_nvidia_library_inside(path);
  }
  return place->second;
}

/// Null for code that was made at run time.
const link_map* file_at(const void* address) {
  Dl_info info;
  void* file = nullptr;
  return dladdr1(address, &info, &file, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(file) : nullptr;
}

} // namespace

bool is_nvidia_kernel(std::string_view symbol) {
  return std::ranges::any_of(
      k_nvidia_kernels, [&](std::string_view name) { return symbol.find(name) != std::string_view::npos; });
}

bool is_called_by_nvidia() {
  constexpr int k_most_frames = 64;
  void* frames[k_most_frames];
  const link_map* ours = file_at(k_carriers);
  for (const void* frame : std::span(frames, backtrace(frames, k_most_frames))) {
    const link_map* file = file_at(frame);
    if (file == nullptr) {
      return false;
    }
    if (file != ours && !is_named(file->l_name, k_carriers)) {
      return is_nvidias_file(*file->l_name == '\0' ? "/proc/self/exe" : file->l_name);
    }
  }
  return true; // The stack could not be followed out of the driver.
}

} // namespace kb::recorder
