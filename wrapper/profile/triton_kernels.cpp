#include "profile/triton_kernels.hpp"

#include "inputs/triton/cache.hpp"
#include "store/record.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <pwd.h>
#include <unistd.h>

namespace kb {

namespace {

std::string variable_or(const char* name, const std::string& otherwise) {
  const std::string value = environment(name);
  return value.empty() ? otherwise : value;
}

std::set<fs::path> triton_caches() {
  const fs::path home = variable_or("TRITON_HOME", environment("HOME"));
  const passwd* account = getpwuid(getuid());
  const std::string user =
      variable_or("LOGNAME", variable_or("USER", account == nullptr ? "" : account->pw_name));
  const fs::path inductor = fs::path(variable_or("TMPDIR", "/tmp")) / ("torchinductor_" + user);
  return {variable_or("TRITON_CACHE_DIR", home / ".triton/cache"),
          fs::path(variable_or("TORCHINDUCTOR_CACHE_DIR", inductor)) / "triton"};
}

void describe_from_entry(const fs::path& cubin, RanKernel& kernel) {
  try {
    for (Kernel& entry : read_triton_cubin(cubin).kernels) {
      kernel.triton = std::move(entry.triton);
      kernel.name = std::move(entry.name);
      kernel.toolkit = std::move(entry.toolkit);
    }
  } catch (const Error& error) {
    log_warning(error.what()); // It is then a kernel like any other.
  }
}

void mark_triton_losers(Run& run) {
  std::set<std::string> with_winner;
  for (const auto& [key, kernel] : run.kernels) {
    if (kernel.triton && !kernel.only_tried && !kernel.launches.empty()) {
      with_winner.insert(key.first);
    }
  }
  for (auto& [key, kernel] : run.kernels) {
    if (kernel.triton && kernel.only_tried && with_winner.contains(key.first)) {
      kernel.triton->lost_autotuning = true;
      kernel.launches.clear();
    }
  }
}

} // namespace

void describe_triton_kernels(Run& run) {
  std::set<std::string> symbols;
  for (const auto& [key, kernel] : run.kernels) {
    if (!key.second.empty() && !key.first.starts_with("_Z")) {
      symbols.insert(key.first);
    }
  }
  const auto describe = [&](const fs::path& file) {
    if (file.extension() == ".cubin" && symbols.contains(file.stem())) {
      if (const auto ran = run.kernels.find({file.stem(), file_hash(file)}); ran != run.kernels.end()) {
        describe_from_entry(file, ran->second);
      }
    }
  };
  for (const fs::path& cache : symbols.empty() ? std::set<fs::path>() : triton_caches()) {
    walk_files(
        cache, [](const fs::path&) { return true; }, describe);
  }
  mark_triton_losers(run);
}

} // namespace kb
