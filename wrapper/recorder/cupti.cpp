#include "recorder/cupti.hpp"

#include "recorder/driver.hpp"

#include <dlfcn.h>

#include <string_view>
#include <vector>

namespace kb::recorder::cupti {

namespace {

constexpr int k_has_subscriber = 39;
constexpr std::uint32_t k_first_version = 18;        // CUDA 12.0
constexpr std::uint32_t k_unknown_version = 140'000; // CUDA 14.0

constexpr const char* k_other_profiler = "another profiler is in the process, and CUPTI serves only one; run "
                                         "the command without it (Nsight, torch.profiler, Proton or JAX's)";

/// Two copies of CUPTI in one process get in each other's way, so one that is loaded is the only choice.
std::vector<std::string> candidates_among(std::string_view libraries) {
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
      return {name};
    }
  }
  std::vector<std::string> names;
  while (!libraries.empty()) {
    names.emplace_back(libraries.substr(0, libraries.find('\n')));
    libraries.remove_prefix(std::min(names.back().size() + 1, libraries.size()));
  }
  return names;
}

Api subscribe_to(void* library, Callback callback, int& result) {
  Api api;
  int (*version_of)(std::uint32_t*) = nullptr;
  int (*subscribe)(Handle*, Callback, void*) = nullptr;
  const bool is_whole = find_function(library, "cuptiGetVersion", version_of) &&
                        find_function(library, "cuptiSubscribe", subscribe) &&
                        find_function(library, "cuptiEnableCallback", api.enable_callback) &&
                        find_function(library, "cuptiGetCallbackName", api.callback_name) &&
                        find_function(library, "cuptiActivityRegisterCallbacks", api.register_buffers) &&
                        find_function(library, "cuptiActivityEnable", api.enable_activity) &&
                        find_function(library, "cuptiActivityGetNextRecord", api.next_record) &&
                        find_function(library, "cuptiActivityFlushAll", api.flush) &&
                        find_function(library, "cuptiGetGraphNodeId", api.node_id) &&
                        find_function(library, "cuptiGetResultString", api.result_name);
  std::uint32_t version = 0;
  if (!is_whole || version_of(&version) != 0 || version < k_first_version || version >= k_unknown_version) {
    throw std::runtime_error("it is not the CUPTI of CUDA 12 or 13");
  }
  result = subscribe(&api.subscriber, callback, nullptr);
  api.require(result, "start");
  return api;
}

} // namespace

void Api::require(int result, const char* purpose) const {
  if (result != 0) {
    const char* name = "an unknown error";
    result_name(result, &name);
    throw std::runtime_error(std::string("CUPTI could not ") + purpose + " (" + name + ")");
  }
}

Api subscribe(Callback callback, const std::string& libraries) {
  std::string refusal;
  for (const std::string& name : candidates_among(libraries)) {
    void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    int result = 0;
    try {
      if (library != nullptr) {
        return subscribe_to(library, callback, result);
      }
    } catch (const std::runtime_error& error) {
      refusal = name + ": " + error.what();
    }
    if (result == k_has_subscriber) {
      throw std::runtime_error(k_other_profiler);
    }
  }
  throw std::runtime_error(
      (refusal.empty() ? "CUPTI was not found" : refusal) +
      "; install the one that goes with your driver (cuda-cupti from NVIDIA or conda-forge, or "
      "nvidia-cuda-cupti from PyPI), or give the path of libcupti.so with --cupti");
}

} // namespace kb::recorder::cupti
