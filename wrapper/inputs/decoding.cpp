#include "inputs/decoding.hpp"

#include "binary/reader.hpp"
#include "hazards/code_facts.hpp"
#include "hazards/hazards.hpp"
#include "inputs/triton/entry.hpp"
#include "model/digest.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace kb {

namespace {

/// Two static kernels of one program can share a symbol, so the figures are part of it.
using CodeKey = std::tuple<std::string_view, std::string_view, Figure, Figure>;
using Undecoded = std::map<CodeKey, std::deque<Kernel*>>;

CodeKey code_key(const Kernel& kernel) {
  return {kernel.symbol, kernel.arch, kernel.registers, kernel.code_size};
}

/// Facts of another version of the model compare only roughly, and an earlier version's digest not at all.
/// This and the next run on every kernel of a build, so they look at the summary's text and parse none.
bool lacks_facts(const Kernel& kernel) {
  static const std::string k_prefix = sprint("v{},", hazards::k_version);
  return !kernel.code || kernel.code->hazards.empty() || !is_whole_digest(kernel.code->digest) ||
         !kernel.code->hazards[0].starts_with(k_prefix);
}

bool has_other_launch(const Kernel& kernel, const KnownLaunches& launches) {
  if (lacks_facts(kernel)) {
    return false;
  }
  const std::string digest = hazards::digest_of(launches.of(kernel));
  const std::string& summary = kernel.code->hazards[0];
  return digest.empty() ? contains(summary, ",launch:") : !contains(summary, ",launch:" + digest);
}

/// Which kernels to decode, and for what.
struct Order {
  std::function<bool(const Kernel&)> wants;
  const KnownLaunches& launches;
  const Progress& progress;
};

Measurements decode_kernels(const fs::path& binary, const Undecoded& wanted, const Order& order) {
  ReadOptions options{.progress = order.progress};
  options.wants_code = [&](const Kernel& kernel) { return wanted.contains(code_key(kernel)); };
  options.on_code = [&](Kernel& kernel, const sass::Code& code) {
    const Kernel& known = *wanted.at(code_key(kernel)).front();
    kernel.code = facts_of(known, code, order.launches.of(known));
  };
  Measurements decoded;
  for (DeviceImage& image : read_binary(binary, options)) {
    std::erase_if(image.kernels, [](const Kernel& kernel) { return !kernel.code; });
    std::ranges::move(image.kernels, std::back_inserter(decoded.kernels));
  }
  return decoded;
}

/// Each Triton kernel has a small cubin to itself, which is quicker to read than to map.
void decode_own_cubin(Kernel& kernel, const KernelLaunch& launch) {
  ReadOptions options;
  options.wants_code = [&](const Kernel& twin) { return code_key(twin) == code_key(kernel); };
  options.on_code = [&](Kernel&, const sass::Code& code) { kernel.code = facts_of(kernel, code, launch); };
  try {
    parse_binary(read_file(kernel.code_file, k_max_triton_file), kernel.code_file, options);
  } catch (const Error& error) {
    log_warning(error.what());
  }
}

bool add_triton_code_facts(std::vector<Kernel>& kernels, const Order& order) {
  std::vector<Kernel*> wanted;
  for (Kernel& kernel : kernels) {
    if (kernel.triton && !kernel.code_file.empty() && order.wants(kernel)) {
      wanted.push_back(&kernel);
    }
  }
  parallel_for(
      wanted.size(), [&](std::size_t i) { decode_own_cubin(*wanted[i], order.launches.of(*wanted[i])); },
      order.progress);
  return !wanted.empty();
}

bool decode(Record& record, const Order& order) {
  if (add_triton_code_facts(record.measurements.kernels, order)) {
    return true;
  }
  Undecoded wanted;
  for (Kernel& kernel : record.measurements.kernels) {
    if (kernel.binary_read && !kernel.is_function && order.wants(kernel)) {
      wanted[code_key(kernel)].push_back(&kernel);
    }
  }
  if (wanted.empty()) {
    return false;
  }
  const fs::path binary =
      record.binary.empty() ? find_output(record.output, record.output_hash) : record.binary;
  if (binary.empty()) {
    return false;
  }
  Measurements decoded;
  try {
    decoded = decode_kernels(binary, wanted, order);
  } catch (const Error& error) {
    log_warning(error.what()); // Whatever needs the facts says that it cannot tell.
  }
  rebase_line_tables(decoded, record);
  for (Kernel& twin : decoded.kernels) {
    if (std::deque<Kernel*>& waiting = wanted.at(code_key(twin)); !waiting.empty()) {
      waiting.front()->code = std::move(twin.code);
      waiting.pop_front();
    }
  }
  return !decoded.kernels.empty();
}

} // namespace

bool add_code_facts(Record& record, const Progress& progress) {
  return decode(record, {lacks_facts, {}, progress});
}

bool fit_code_facts(Record& record, const KnownLaunches& launches) {
  return decode(record,
                {[&](const Kernel& kernel) { return has_other_launch(kernel, launches); }, launches, {}});
}

void rebase_line_tables(Measurements& measurements, const Record& record) {
  // A line table's relative paths start at the compile's directory.
  rebase(measurements, {record.command.directory}, {}, working_tree());
  rebase(measurements, {}, record.roots, working_tree());
}

} // namespace kb
