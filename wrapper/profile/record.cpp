#include "profile/record.hpp"

#include "profile/cupti_search.hpp"
#include "profile/privacy.hpp"
#include "profile/triton_kernels.hpp"
#include "recorder/protocol.hpp"
#include "store/profile.hpp"
#include "sys/error.hpp"
#include "sys/scratch.hpp"

#include <sys/file.h>

namespace kb {

namespace {

constexpr const char* k_cuda_injection = "CUDA_INJECTION64_PATH";

fs::path recorder_library() {
  fs::path library = own_executable().parent_path().parent_path() / "lib/kernel-budget/recorder.so";
  if (!is_file(library)) {
    throw Error("{}: this part of kernel-budget is missing; install it again", library.native());
  }
  return library;
}

Variables recorder_variables(const fs::path& folder, const fs::path& private_folder,
                             const ProfileOptions& options) {
  if (!environment(k_cuda_injection).empty()) {
    throw Error("{} is set, so another profiler would be in the process; leave that one, or unset it",
                k_cuda_injection);
  }
  if (!options.cupti.empty() && !is_file(options.cupti)) {
    throw Error("--cupti {}: there is no such file; give the path of libcupti.so",
                printable(options.cupti.native()));
  }
  const fs::path library = recorder_library();
  Variables variables{{k_cuda_injection, library},
                      {recorder::k_profile_variable, folder},
                      {recorder::k_private_variable, private_folder},
                      {recorder::k_cupti_variable, options.cupti.empty()
                                                       ? join(find_cupti(), "\n")
                                                       : absolute_path(options.cupti).native()},
                      {recorder::k_range_variable, options.range},
                      {recorder::k_skipped_range_variable, options.skipped_range}};
  if (!options.range.empty() || !options.skipped_range.empty()) {
    variables.emplace("NVTX_INJECTION64_PATH", library);
  }
  variables.insert(options.variables.begin(), options.variables.end());
  return variables;
}

/// Removes the files that a recorder wrote there, whose names start with sixteen digits; and the folder, if
/// that is all.
void remove_recorded_files(const fs::path& folder, const std::set<fs::path>& kept = {}) {
  std::error_code ignored;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder, ignored), {})) {
    if (file.filename().native().find_first_not_of("0123456789abcdef") == 16 && !kept.contains(file)) {
      remove_file(file);
    }
  }
  fs::remove(folder, ignored);
}

/// Empties the folder, and keeps others out of it for as long as the result is open.
Descriptor claim_folder(const fs::path& folder) {
  const std::string shown = printable(display_path(folder));
  if (std::error_code error; !fs::create_directories(folder, error) && error) {
    throw Error("{}: cannot make this folder: {}; name another with -o", shown, error.message());
  }
  Descriptor lock = open_for_reading(folder);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("{}: another `kernel-budget profile` is writing there; give each its own -o", shown);
  }
  if (!is_profile(folder) && !fs::is_empty(folder)) {
    throw Error("{}: this folder has files, and is not a profile; give -o a new or empty one", shown);
  }
  for (const char* name : {recorder::k_parts_folder, recorder::k_code_folder}) {
    remove_recorded_files(folder / name);
    fs::create_directory(folder / name);
  }
  remove_file(folder / k_profile_file);
  return lock;
}

void write_profile(const fs::path& folder, const Run& run) {
  std::set<fs::path> cubins;
  for (const auto& [key, kernel] : run.kernels) {
    cubins.insert(cubin_in_profile(folder, key.second));
  }
  if (!run.kernels.empty()) {
    write_file(folder / k_profile_file, profile_text(run));
  }
  remove_recorded_files(folder / recorder::k_parts_folder);
  remove_recorded_files(folder / recorder::k_code_folder, cubins);
  std::error_code is_not_empty;
  fs::remove(folder, is_not_empty);
}

/// How far the command got, whatever the ranges left of it.
enum class Reached : std::uint8_t { nothing, cuda, launch };

std::string why_empty(const Run& run, Reached reached, const ProfileOptions& options) {
  if (reached == Reached::nothing && !has_gpu_device()) {
    return "this machine has no NVIDIA GPU, or no driver for it; run this on one that has (in a container, "
           "with --gpus all). A profile can be copied back";
  }
  if (reached == Reached::nothing) {
    return "no process of the command used CUDA. Were its GPU tests skipped, is it run under another "
           "profiler, "
           "or does it clear the environment or start its work on another machine?";
  }
  if (reached == Reached::launch && !options.range.empty()) {
    return sprint("no kernel was recorded in an NVTX range named '{}'; check the name",
                  printable(options.range));
  }
  if (!run.incomplete.empty()) {
    return sprint("no kernel was recorded: {}", printable(*run.incomplete.begin()));
  }
  if (reached == Reached::launch) {
    return sprint("every kernel was launched in the NVTX range '{}'; check that it ends",
                  printable(options.skipped_range));
  }
  return "the command launched no kernel; check that it sees a GPU (CUDA_VISIBLE_DEVICES), and that its GPU "
         "tests "
         "are not skipped";
}

} // namespace

Profiled record_profile(const Argv& command, const fs::path& given_folder, const ProfileOptions& options) {
  const fs::path folder = absolute_path(given_folder);
  const Scratch private_folder;
  const Variables variables = recorder_variables(folder, absolute_path(private_folder.path()), options);
  if (find_programs(contains(command[0], "/") ? (options.directory / command[0]).native() : command[0])
          .empty()) {
    throw Error("cannot find the program '{}'; check its path, or add its folder to PATH",
                printable(command[0]));
  }
  const Descriptor lock = claim_folder(folder);
  Profiled result;
  if (options.is_captured) {
    const Captured captured = run_captured(command, options.directory, variables, &private_folder.guardian());
    result = {.exit = captured.exit, .output = captured.both()};
  } else {
    result.exit = run_in_foreground(command, false, variables).exit;
  }
  Run& run = result.run;
  run = read_profile(folder, private_folder.path());

  const bool has_used_cuda = !fs::is_empty(folder / recorder::k_parts_folder);
  const Reached reached = !run.kernels.empty() ? Reached::launch
                          : has_used_cuda      ? Reached::cuda
                                               : Reached::nothing;
  describe_triton_kernels(run);
  std::erase_if(run.kernels, [](const auto& entry) {
    const RanKernel& kernel = entry.second;
    return kernel.launches.empty() && !(kernel.triton && kernel.triton->lost_autotuning);
  });
  keep_harmless_arguments(run, folder);
  write_profile(folder, run);

  result.is_written = !run.kernels.empty();
  if (!run.problems.empty()) {
    result.failure = printable(*run.problems.begin());
  } else if (!result.is_written) {
    result.failure = why_empty(run, reached, options);
  }
  return result;
}

} // namespace kb
