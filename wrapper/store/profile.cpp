#include "store/profile.hpp"

#include "model/run.hpp"
#include "recorder/protocol.hpp"
#include "store/triton_json.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

constexpr double k_largest_argument = 1LL << 32;

struct ExtentKey {
  std::string_view name;
  Extent KernelLaunch::*field;
  Extent most;
};

constexpr ExtentKey k_extent_keys[] = {{"block", &KernelLaunch::block, k_largest_block_extent},
                                       {"grid", &KernelLaunch::grid, k_largest_grid_extent},
                                       {"cluster", &KernelLaunch::cluster, k_largest_block_extent}};

constexpr std::pair<std::string_view, std::set<std::string> Run::*> k_run_texts[] = {
    {"gpus", &Run::gpus}, {"incomplete", &Run::incomplete}, {"problems", &Run::problems}};

constexpr std::pair<std::string_view, std::int64_t Timing::*> k_timing_keys[] = {
    {"count", &Timing::count},
    {"nanoseconds", &Timing::total},
    {"shortest", &Timing::shortest},
    {"longest", &Timing::longest}};

void write_timing(JsonWriter& json, const Timing& timing) {
  for (const auto& [key, field] : k_timing_keys) {
    json.key(key).number(timing.*field);
  }
  json.key("deviation").number(std::min<double>(std::round(timing.deviation()), Timing::k_most));
}

Timing read_timing(const JsonValue& object) {
  Timing timing;
  for (const auto& [key, field] : k_timing_keys) {
    timing.*field = object[key].count(Timing::k_most).value_or(0);
  }
  if (timing.count == 0) {
    throw Error(R"("count" is missing or zero)");
  }
  const auto deviation = static_cast<double>(object["deviation"].count(Timing::k_most).value_or(0));
  timing.squares = deviation * deviation * static_cast<double>(timing.count);
  return timing;
}

Extent read_extent(const JsonValue& launch, const ExtentKey& key) {
  Extent extent{};
  const JsonValue sizes = launch[key.name];
  if (sizes.is_null()) {
    return extent;
  }
  if (sizes.size() == extent.size()) {
    std::size_t axis = 0;
    sizes.for_each([&](JsonValue size) {
      extent[axis] = size.count(key.most[axis]).value_or(0);
      ++axis;
    });
  }
  if (volume(extent) == 0) {
    throw Error("\"{}\" should be three sizes of 1 or more", key.name);
  }
  return extent;
}

KernelLaunch read_launch(const JsonValue& object) {
  KernelLaunch launch{.dynamic_shared = object["dynamic_shared_memory"].count(INT32_MAX).value_or(0)};
  for (const ExtentKey& key : k_extent_keys) {
    launch.*key.field = read_extent(object, key);
  }
  if (!is_possible_block(launch.block)) {
    throw Error(R"("block" should have from 1 to 1024 threads)");
  }
  object["arguments"].for_each_member([&](std::string_view key, JsonValue member) {
    const std::int64_t position = parse_integer(key).value_or(0);
    const double value = member.number().value_or(0.5);
    if (position < 1 || position > k_last_argument || std::abs(value) > k_largest_argument ||
        value != std::floor(value)) {
      throw Error(R"("arguments" should map positions from 1 to {} to whole numbers of 32 bits)",
                  k_last_argument);
    }
    launch.arguments[static_cast<int>(position)] = static_cast<std::int64_t>(value);
  });
  return launch;
}

/// The hash becomes part of a path, so it must be nothing else.
Run::Key read_run_key(const JsonValue& kernel) {
  Run::Key key{kernel["symbol"].text(), kernel["code"].text()};
  const auto& [symbol, code] = key;
  const bool is_hash = code.size() == 16 && code.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (symbol.empty() || !(code.empty() || is_hash)) {
    throw Error(R"(a kernel needs a "symbol", and its "code" should be sixteen hexadecimal digits)");
  }
  return key;
}

void add_ran_kernel(const JsonValue& object, Run& run) {
  RanKernel& kernel = run.kernels[read_run_key(object)];
  kernel.is_nvidias = object["nvidia"].flag();
  kernel.only_tried = object["only_tried"].flag();
  kernel.name = object["name"].text();
  kernel.toolkit = object["toolkit"].text();
  kernel.triton = read_triton_facts(object);
  add_launches(kernel.launches, read_launches(object));
}

} // namespace

void write_launch_keys(JsonWriter& json, const KernelLaunch& launch) {
  for (const ExtentKey& key : k_extent_keys) {
    if (const Extent& extent = launch.*key.field; extent[0] != 0) {
      json.key(key.name).begin_array().number(extent[0]).number(extent[1]).number(extent[2]).end_array();
    }
  }
  json.key("dynamic_shared_memory").number(launch.dynamic_shared).key("arguments").begin_object();
  for (const auto& [position, value] : launch.arguments) {
    json.key(std::to_string(position)).number(value);
  }
  json.end_object();
}

void write_launches(JsonWriter& json, const TimedLaunches& launches) {
  json.key("launches").begin_array();
  for (const auto& [launch, timing] : by_time(launches)) {
    write_launch_keys(json.begin_object(), launch);
    write_timing(json, timing);
    json.end_object();
  }
  json.end_array();
}

TimedLaunches read_launches(const JsonValue& object) {
  TimedLaunches launches;
  object["launches"].for_each([&](JsonValue entry) { launches[read_launch(entry)].add(read_timing(entry)); });
  return launches;
}

void write_run(JsonWriter& json, const Run& run) {
  json.key("processes").number(run.processes);
  for (const auto& [key, field] : k_run_texts) {
    json.key(key).begin_array();
    for (const std::string& text : run.*field) {
      json.text(text);
    }
    json.end_array();
  }
  json.key("transfers").begin_object();
  for (const auto& [kind, transfers] : run.transfers) {
    write_timing(json.key(kind).begin_object().key("bytes").number(transfers.bytes), transfers.timing);
    json.end_object();
  }
  json.end_object().key("kernels").begin_array();
  for (const auto& [key, kernel] : run.kernels) {
    json.new_line().begin_object().key("symbol").text(key.first).key("code").text_or_null(key.second);
    json.key("nvidia").boolean(kernel.is_nvidias);
    if (kernel.triton) {
      json.key("name").text(kernel.name).key("toolkit").text(kernel.toolkit);
      write_triton_facts(json, kernel.triton);
    }
    write_launches(json, kernel.launches);
    json.end_object();
  }
  json.new_line().end_array();
}

Run read_run(const JsonValue& object) {
  Run run{.processes = object["processes"].count(k_max_figure).value_or(0)};
  for (const auto& [key, field] : k_run_texts) {
    std::set<std::string>& texts = run.*field;
    object[key].for_each([&](JsonValue text) { texts.emplace(text.text()); });
  }
  object["transfers"].for_each_member([&](std::string_view kind, JsonValue entry) {
    run.transfers[std::string(kind)].add(
        {read_timing(entry), entry["bytes"].count(Timing::k_most).value_or(0)});
  });
  object["kernels"].for_each([&](JsonValue entry) { add_ran_kernel(entry, run); });
  Timing all;
  for (const auto& [kind, transfers] : run.transfers) {
    all.add(transfers.timing);
  }
  for (const auto& [key, kernel] : run.kernels) {
    all.add(total_of(kernel.launches));
  }
  run.nanoseconds = all.total;
  return run;
}

bool is_profile(const fs::path& folder) {
  const fs::path file = folder / k_profile_file;
  if (!is_file(file)) {
    return is_folder(folder / recorder::k_parts_folder) && is_folder(folder / recorder::k_code_folder);
  }
  const std::string head = read_head(file, 256);
  return contains(head, R"("profile")") && contains(head, R"("processes")");
}

std::string profile_text(const Run& run) {
  JsonWriter json;
  write_run(json.begin_object().key("profile").number(recorder::k_profile_version), run);
  return json.end_object().take();
}

Run parse_profile(std::string text, std::string_view name) {
  const JsonDocument document(std::move(text), name);
  Figure version;
  try {
    version = document.root()["profile"].count(k_max_figure);
    if (version == recorder::k_profile_version) {
      return read_run(document.root());
    }
  } catch (const Error& error) {
    throw Error("{}: this profile is damaged: {}; record it again", name, error.what());
  }
  if (version > recorder::k_profile_version) {
    throw Error("{}: it has version {}, from a newer kernel-budget (this one reads {}); upgrade", name,
                *version, recorder::k_profile_version);
  }
  throw Error("{}: it has no version under \"profile\"; record one with `kernel-budget profile`", name);
}

Run read_profile(const fs::path& folder, const fs::path& preferred) {
  const auto read = [](const fs::path& file) {
    return parse_profile(read_file(file, k_max_profile_bytes), display_path(file));
  };
  if (is_file(folder / k_profile_file)) {
    return read(folder / k_profile_file);
  }
  Run run;
  for (const fs::path& part : fs::directory_iterator(folder / recorder::k_parts_folder)) {
    if (part.extension() == ".json") {
      const bool has_better = !preferred.empty() && is_file(preferred / part.filename());
      add_run(run, read(has_better ? preferred / part.filename() : part));
    }
  }
  return run;
}

fs::path cubin_in_profile(const fs::path& folder, std::string_view hash) {
  return folder / recorder::k_code_folder / sprint("{}.cubin", hash);
}

} // namespace kb
