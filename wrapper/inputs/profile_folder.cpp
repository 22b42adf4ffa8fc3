#include "inputs/profile_folder.hpp"

#include "compiler/measure.hpp"
#include "inputs/triton/names.hpp"
#include "model/measurements.hpp"
#include "model/name.hpp"
#include "model/settle.hpp"
#include "recorder/protocol.hpp"
#include "store/profile.hpp"
#include "sys/error.hpp"
#include "sys/hash.hpp"

namespace kb {

namespace {

constexpr std::size_t k_max_profile_cubin = 1024 * k_mib;

struct ProfiledCubin {
  fs::path path;
  std::string hash;
  std::vector<Kernel> kernels;
};

void measure_cubin(ProfiledCubin& cubin) {
  const std::string name = display_path(cubin.path);
  if (!is_file(cubin.path)) {
    throw Error("{}: this part of a profile is missing; copy all of its folder, or record it again", name);
  }
  const MappedFile file(cubin.path, k_max_profile_cubin);
  if (hash_hex(file.bytes()) != cubin.hash) {
    throw Error("{}: this part of a profile is damaged; copy it or record it again", name);
  }
  Measurements measurements = measure_images(parse_binary(file.bytes(), name, {}), name);
  settle(measurements);
  cubin.kernels = std::move(measurements.kernels);
}

std::vector<ProfiledCubin> measure_cubins(const fs::path& folder, const Run& run, const Progress& progress) {
  std::set<std::string> hashes;
  for (const auto& [key, kernel] : run.kernels) {
    if (!key.second.empty() && !kernel.is_nvidias) {
      hashes.insert(key.second);
    }
  }
  std::vector<ProfiledCubin> cubins;
  cubins.reserve(hashes.size());
  for (const std::string& hash : hashes) {
    cubins.push_back({cubin_in_profile(folder, hash), hash});
  }
  parallel_for(
      cubins.size(), [&](std::size_t i) { measure_cubin(cubins[i]); }, progress);
  return cubins;
}

/// Gives it the name and figures that Triton's cache would.
void make_triton_kernel(Kernel& kernel, const RanKernel& ran) {
  kernel.triton = ran.triton;
  kernel.name = ran.name;
  kernel.toolkit = ran.toolkit;
  kernel.shared_memory = kernel.shared_memory.value_or(0) + ran.triton->shared;
  kernel.source = triton_source(kernel);
}

/// The cubin's kernels that ran, which are taken out of `run`. Those of Triton go to `triton`.
Measurements take_kernels_that_ran(ProfiledCubin& cubin, Run& run, Measurements& triton) {
  Measurements others;
  for (Kernel& kernel : cubin.kernels) {
    const auto ran = run.kernels.extract({kernel.symbol, cubin.hash});
    if (!ran) {
      continue;
    }
    kernel.launches = ran.mapped().launches;
    kernel.code_file = cubin.path;
    if (ran.mapped().triton) {
      make_triton_kernel(kernel, ran.mapped());
    }
    (kernel.triton ? triton : others).kernels.push_back(std::move(kernel));
  }
  name_kernels(others);
  return others;
}

/// The driver does some copies and fills of a graph with kernels of its own.
bool is_drivers_kernel(std::string_view symbol) {
  return symbol.starts_with("memcpy") || symbol.starts_with("memset");
}

/// What is left of the run once the kernels with code are out of it.
Measurements rest_of(Run run, const fs::path& folder) {
  Measurements rest;
  for (const std::string& problem : run.problems) {
    rest.unmeasured.push_back({folder, "", "a process may not have been recorded: " + problem});
  }
  for (auto& [key, kernel] : run.kernels) {
    kernel.is_nvidias = kernel.is_nvidias || is_drivers_kernel(key.first);
    if (!kernel.is_nvidias) {
      rest.unmeasured.push_back(
          {folder, "",
           sprint("{} ran, but its code could not be kept; check the file that it is in",
                  short_name(demangle(key.first)))});
    }
  }
  rest.run = std::move(run);
  return rest;
}

} // namespace

void read_profile_folder(const fs::path& folder, const InputOptions& options, RawInputs& inputs) {
  Run run = read_profile(folder);
  std::erase_if(run.kernels,
                [](const auto& entry) { return entry.second.launches.empty() && !entry.second.triton; });
  Measurements triton;
  for (ProfiledCubin& cubin : measure_cubins(folder, run, options.progress)) {
    Measurements found = take_kernels_that_ran(cubin, run, triton);
    if (found.kernels.empty()) {
      continue;
    }
    // Compilers that work at run time give many kernels one plain name. All profiles count as one file, so
    // those with equal figures are one kernel.
    if (found.kernels[0].name == found.kernels[0].symbol) {
      inputs.origins.push_back({inputs.records.size(), "profile", "profile"});
    }
    inputs.add({.measurements = std::move(found), .binary = cubin.path});
  }
  append(triton, rest_of(std::move(run), folder));
  inputs.add({std::move(triton)});
}

std::vector<fs::path> take_profiles(std::vector<ListedFolder>& folders) {
  std::set<fs::path> profiles;
  for (const ListedFolder& folder : folders) {
    if (folder.path.filename() == recorder::k_code_folder && is_profile(folder.path.parent_path())) {
      profiles.insert(folder.path.parent_path());
    }
  }
  std::erase_if(folders, [&](const ListedFolder& folder) {
    return folder.path.filename() == recorder::k_code_folder && profiles.contains(folder.path.parent_path());
  });
  return {profiles.begin(), profiles.end()};
}

} // namespace kb
