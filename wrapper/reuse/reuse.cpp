#include "reuse/reuse.hpp"

#include "compiler/depfile.hpp"
#include "reuse/fingerprint.hpp"
#include "reuse/preprocessed.hpp"
#include "reuse/toolchain.hpp"
#include "sys/error.hpp"
#include "sys/hash.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_state_version = "kernel-budget state 3 ";

/// The first line of a state file, with the files as they are now; the depfile follows it. Empty if there is
/// any doubt.
std::string state_header(const Invocation& invocation, const Record& record, const Origin& origin) {
  const std::string print = fingerprint(invocation, depfile_inputs(origin.depfile), origin.started);
  if (print.empty() || origin.text_digest.empty()) {
    return "";
  }
  return sprint("{}{} {} {} {} {}\n", k_state_version, origin.started, origin.text_digest, print,
                record.output_hash, hash_hex(origin.depfile));
}

Origin parse_state(std::string_view state) {
  consume(state, k_state_version);
  const std::int64_t started = consume_integer(state).value_or(0);
  consume(state, " ");
  return {.started = started,
          .depfile = std::string(state.substr(state.find('\n') + 1)),
          .text_digest = std::string(state.substr(0, state.find(' ')))};
}

/// Whether an option of the host compiler is known to read no file, and to write none beside the object.
bool is_plain_host_option(std::string_view option) {
  if (option.starts_with("-W")) {
    return option.size() > 3 && option[3] != ',' && option != "-Wa" && option != "-Wp"; // Not another tool's.
  }
  const auto starts = [&](std::string_view prefix) { return option.starts_with(prefix); };
  const auto prefixes = {
      "-O",      "-D",        "-U",       "-I",        "-m",           "-std=",
      "-fPI",    "-fpi",      "-fno-",    "-fopenmp",  "-fvisibility", "-fdiagnostics-color",
      "-ffast-", "-fexcept",  "-frtti",   "-pedantic", "-pthread",     "-fstack-protector",
      "-gdwarf", "-fstrict-", "-funroll", "-fwrapv",   "-ffunction-",  "-fdata-"};
  return std::ranges::any_of(prefixes, starts) || option == "-g" || option == "-w" || option == "-pipe";
}

/// The first option whose effect does not follow from the command and the preprocessed text.
std::string unproved_option(const Invocation& invocation) {
  for (const Argument& argument : invocation.arguments) {
    const std::string text = join(argument.words, " ");
    // nvcc gives its arguments to a shell. What "native" stands for is no file.
    const bool is_decided_later = contains(text, "`") || contains(text, "$(") || argument.value == "native" ||
                                  contains(text, "=native");
    if (is_decided_later || argument.role == Role::side_files ||
        (argument.is_unknown && !is_plain_host_option(text))) {
      return text;
    }
  }
  for (const std::string& options : invocation.values(Role::host_options)) {
    const std::string unquoted = replace_all(replace_all(options, "\"", ""), "'", "");
    for (const std::string_view option : split(unquoted, ' ')) {
      if (!is_plain_host_option(option)) {
        return std::string(option);
      }
    }
  }
  return "";
}

bool compiles_one_source(const Invocation& invocation) {
  if (invocation.outputs.size() != 1 || invocation.device_links || invocation.has(Role::run) ||
      invocation.may_be_host_only) {
    return false;
  }
  const std::vector<fs::path>& sources = invocation.outputs[0].sources;
  const bool stops_before_link = invocation.has(Role::compile) || invocation.has(Role::compile_relocatable) ||
                                 invocation.has(Role::cubin) || invocation.has(Role::fatbin);
  return stops_before_link && sources.size() == 1 && !sources[0].empty();
}

/// Any other reason for running the command again asks for a real compile, and so does `make -B`.
bool runs_for_policy(const FileState& output, const std::vector<fs::path>& policy_files) {
  const auto is_newer = [&](const fs::path& file) {
    const auto state = file_state(file.c_str());
    return state && std::max(state->modified, state->changed) >= output.modified;
  };
  const std::string make_flags = environment("MAKEFLAGS");
  const bool forced =
      !make_flags.starts_with('-') && contains(make_flags.substr(0, make_flags.find_first_of(" =")), "B");
  return !forced && std::ranges::any_of(policy_files, is_newer);
}

} // namespace

fs::path state_path(const fs::path& output) {
  return output.native() + ".kernels.state";
}

std::string obstacle_to_reuse(const Invocation& invocation) {
  if (!compiles_one_source(invocation) || invocation.outputs[0].depfile.empty()) {
    return "it is not a compile of one source with a depfile";
  }
  if (const fs::path program = opaque_program(invocation); !program.empty()) {
    return sprint("what {} reads and writes is unknown", program.native());
  }
  if (const std::string option = unproved_option(invocation); !option.empty()) {
    return sprint("what {} reads and writes is unknown", option);
  }
  return KeptText::is_possible() ? "" : "nvcc cannot be given the name of the folder in TMPDIR";
}

void save_state(const Invocation& invocation, const Record& record, const Origin& origin) {
  if (const std::string header = state_header(invocation, record, origin); !header.empty()) {
    write_file(state_path(record.output), header + origin.depfile);
  }
}

// The cheap comparisons come first, so that an edited source does not wait for the preprocessor twice.
Reusable prove_reusable(const Invocation& invocation, const std::vector<fs::path>& policy_files) {
  const Output& output = invocation.outputs[0];
  const auto present = file_state(output.path.c_str());
  if (!present || !is_file(state_path(output.path))) {
    throw Error("there is no earlier output with a proof of its origin");
  }
  if (!runs_for_policy(*present, policy_files)) {
    throw Error("the command runs for another reason than a change of the budget or the baseline");
  }
  const std::string state = read_file(state_path(output.path), 256 * k_mib);
  const Origin origin = parse_state(state);
  Record record = read_record(record_path(output));
  const std::string header = state_header(invocation, record, origin);
  if (header.empty() || !state.starts_with(header)) {
    throw Error("the command, its environment, the toolchain or an input has changed");
  }
  if (file_hash(output.path) != record.output_hash) {
    throw Error("the output has changed");
  }
  if (preprocess_again(invocation, origin.started) != origin.text_digest) {
    throw Error("the preprocessed text has changed, or does not show all that is read");
  }
  return {std::move(record), origin.depfile};
}

} // namespace kb
