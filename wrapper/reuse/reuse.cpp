#include "reuse/reuse.hpp"

#include "compiler/depfile.hpp"
#include "reuse/fingerprint.hpp"
#include "sys/error.hpp"
#include "sys/hash.hpp"
#include "sys/log.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_state_version = "kernel-budget state 1 ";

/// The first line of a state file; the depfile follows it.
std::string state_header(const Invocation& invocation, const ToolchainIdentity& toolchain,
                         const Record& record, std::string_view depfile, std::int64_t started) {
  const std::vector<std::string> inputs = depfile_inputs(depfile);
  const auto is_source = [&](const std::string& input) {
    return absolute_path(input) == invocation.outputs[0].sources[0];
  };
  // A depfile that does not list the source is not one that we understand.
  const std::string print =
      std::ranges::any_of(inputs, is_source) ? fingerprint(invocation, toolchain, inputs, started) : "";
  return print.empty() ? ""
                       : sprint("{}{} {} {} {}\n", k_state_version, started, print, record.output_hash,
                                hash_hex(depfile));
}

std::optional<Reusable> verify(const Invocation& invocation, const ToolchainIdentity& toolchain,
                               const fs::path& object) {
  const Output& output = invocation.outputs[0];
  const std::string state = read_file(state_path(output.path), 256 * k_mib);
  std::string_view rest = state;
  const std::int64_t started = consume(rest, k_state_version) ? consume_integer(rest).value_or(0) : 0;
  Reusable earlier{read_record(record_path(output)), state.substr(state.find('\n') + 1)};

  const std::string header = state_header(invocation, toolchain, earlier.record, earlier.depfile, started);
  if (header.empty() || !state.starts_with(header) || file_hash(object) != earlier.record.output_hash ||
      unlisted_header_changed(invocation, depfile_inputs(earlier.depfile), started)) {
    return std::nullopt;
  }
  return earlier;
}

} // namespace

fs::path held_path(const fs::path& output) {
  return output.native() + ".kernels.held";
}

fs::path state_path(const fs::path& output) {
  return output.native() + ".kernels.state";
}

bool is_reusable(const Invocation& invocation) {
  if (invocation.outputs.size() != 1 || invocation.device_links || invocation.has(Role::run)) {
    return false;
  }
  const Output& output = invocation.outputs[0];
  const bool stops_before_link = invocation.has(Role::compile) || invocation.has(Role::compile_relocatable) ||
                                 invocation.has(Role::cubin) || invocation.has(Role::fatbin);
  // What "native" stands for depends on the GPU, which is no file.
  const auto architectures = invocation.values(Role::architecture);
  return stops_before_link && output.sources.size() == 1 && !output.sources[0].empty() &&
         !output.depfile.empty() &&
         std::ranges::count(architectures, "native") <= (file_state("/dev/nvidiactl") ? 0 : 1);
}

void save_state(const Invocation& invocation, const ToolchainIdentity& toolchain, const Record& record,
                std::string_view depfile, std::int64_t started) {
  if (const std::string header = state_header(invocation, toolchain, record, depfile, started);
      !header.empty()) {
    write_file(state_path(record.output), header + std::string(depfile));
  }
}

std::optional<Reusable> find_reusable(const Invocation& invocation, const ToolchainIdentity& toolchain,
                                      const std::vector<fs::path>& policy_files) {
  const fs::path& output = invocation.outputs[0].path;
  const auto present = file_state(output.c_str());
  const auto is_newer = [&](const fs::path& file) {
    const auto state = file_state(file.c_str());
    return state && state->modified >= present->modified;
  };
  // Any other reason for running again asks for a real compile, and so does `make -B`.
  const std::string make_flags = environment("MAKEFLAGS");
  const bool forced =
      !make_flags.starts_with('-') && contains(make_flags.substr(0, make_flags.find_first_of(" =")), "B");
  if (forced) {
    return std::nullopt;
  }
  if (present ? std::ranges::none_of(policy_files, is_newer) : !is_file(held_path(output))) {
    return std::nullopt;
  }
  try {
    return verify(invocation, toolchain, present ? output : held_path(output));
  } catch (const std::exception& error) {
    log_line(error.what());
    return std::nullopt;
  }
}

} // namespace kb
