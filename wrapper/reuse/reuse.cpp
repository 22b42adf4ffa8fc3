#include "reuse/reuse.hpp"

#include "compiler/depfile.hpp"
#include "reuse/fingerprint.hpp"
#include "reuse/preprocessed.hpp"
#include "sys/error.hpp"
#include "sys/hash.hpp"
#include "sys/log.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_state_version = "kernel-budget state 2 ";

/// The first line of a state file; the depfile follows it. Empty if there is any doubt.
std::string state_header(const Record& record, const Origin& origin) {
  if (origin.fingerprint.empty() || origin.text_digest.empty()) {
    return "";
  }
  return sprint("{}{} {} {} {} {}\n", k_state_version, origin.started, origin.text_digest, origin.fingerprint,
                record.output_hash, hash_hex(origin.depfile));
}

/// The origin in a state file, with the fingerprint taken anew.
Origin retrace_origin(const Invocation& invocation, const ToolchainIdentity& toolchain,
                      std::string_view state) {
  if (!consume(state, k_state_version)) {
    return {};
  }
  const std::int64_t started = consume_integer(state).value_or(0);
  consume(state, " ");
  Origin origin =
      trace_origin(invocation, toolchain, started, std::string(state.substr(state.find('\n') + 1)));
  origin.text_digest = state.substr(0, state.find(' '));
  return origin;
}

/// The cheap comparisons come first, so that an edited source does not wait for the preprocessor twice.
std::optional<Reusable> verify(const Invocation& invocation, const ToolchainIdentity& toolchain,
                               const fs::path& object) {
  const Output& output = invocation.outputs[0];
  const std::string state = read_file(state_path(output.path), 256 * k_mib);
  const Origin origin = retrace_origin(invocation, toolchain, state);
  Record record = read_record(record_path(output));
  const std::string header = state_header(record, origin);
  const bool is_proved = !header.empty() && state.starts_with(header) &&
                         file_hash(object) == record.output_hash &&
                         preprocess_again(invocation, origin.started) == origin.text_digest;
  return is_proved ? std::optional(Reusable{std::move(record), origin.depfile}) : std::nullopt;
}

} // namespace

fs::path held_path(const fs::path& output) {
  return sprint("{}{}", output.native(), k_held_suffix);
}

fs::path state_path(const fs::path& output) {
  return output.native() + ".kernels.state";
}

bool is_reusable(const Invocation& invocation) {
  if (invocation.outputs.size() != 1 || invocation.device_links || invocation.has(Role::run) ||
      invocation.may_be_host_only) {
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

Origin trace_origin(const Invocation& invocation, const ToolchainIdentity& toolchain, std::int64_t started,
                    std::string depfile) {
  std::string print = fingerprint(invocation, toolchain, depfile_inputs(depfile), started);
  return {.started = started, .depfile = std::move(depfile), .fingerprint = std::move(print)};
}

void save_state(const Record& record, const Origin& origin) {
  if (const std::string header = state_header(record, origin); !header.empty()) {
    write_file(state_path(record.output), header + origin.depfile);
  }
}

std::optional<Reusable> find_reusable(const Invocation& invocation, const ToolchainIdentity& toolchain,
                                      const std::vector<fs::path>& policy_files) {
  const fs::path& output = invocation.outputs[0].path;
  const auto present = file_state(output.c_str());
  const auto is_newer = [&](const fs::path& file) {
    const auto state = file_state(file.c_str());
    return state && std::max(state->modified, state->changed) >= present->modified;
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
