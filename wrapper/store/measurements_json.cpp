#include "store/measurements_json.hpp"

#include "model/metric.hpp"
#include "model/name.hpp"
#include "store/code_facts_json.hpp"
#include "store/profile.hpp"
#include "store/triton_json.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace kb {

namespace {

template <class Owner, class T>
using Field = std::pair<std::string_view, T Owner::*>;

constexpr Field<Kernel, std::string> k_texts[] = {
    {"symbol", &Kernel::symbol}, {"name", &Kernel::name},       {"arch", &Kernel::arch},
    {"source", &Kernel::source}, {"toolkit", &Kernel::toolkit}, {"variant", &Kernel::variant},
};

constexpr Field<Kernel, bool> k_flags[] = {
    {"binary_read", &Kernel::binary_read},
    {"debug", &Kernel::debug},
    {"provisional", &Kernel::provisional},
    {"linked", &Kernel::linked},
    {"spills_lower_bound", &Kernel::spills_lower_bound},
};

constexpr Field<Callee, Figure> k_callee_figures[] = {
    {"spill_stores", &Callee::spill_stores},
    {"spill_loads", &Callee::spill_loads},
    {"stack_frame", &Callee::stack_frame},
    {"registers", &Callee::registers},
};

/// In the order of Gap.
constexpr std::array<std::string_view, 6> k_gap_kinds{"no_figures", "partial",   "awaiting_link",
                                                      "no_record",  "not_built", "provisional"};

template <class T, class Write>
void write_list(JsonWriter& json, std::string_view key, const std::vector<T>& items, const Write& write) {
  json.key(key).begin_array();
  for (const T& item : items) {
    json.begin_object();
    write(item);
    json.end_object();
  }
  json.end_array();
}

void write_advisory(JsonWriter& json, const Advisory& advisory) {
  json.key("code").text(advisory.code).key("text").text(advisory.text);
}

void write_constants(JsonWriter& json, const ConstantBanks& banks) {
  json.begin_object();
  for (const auto& [bank, bytes] : banks) {
    json.key(std::to_string(bank)).number(bytes);
  }
  json.end_object();
}

void write_kernel(JsonWriter& json, const Kernel& kernel) {
  for (const auto& [key, field] : k_texts) {
    json.key(key).text_or_null(kernel.*field);
  }
  json.key("id").text(kernel_id(kernel));
  for (const auto& [key, field] : kernel_figures()) {
    json.key(key).number(kernel.*field);
  }
  json.key("constant_memory");
  if (kernel.constant_memory) {
    write_constants(json, *kernel.constant_memory);
  } else {
    json.null();
  }
  for (const auto& [key, field] : k_flags) {
    json.key(key).boolean(kernel.*field);
  }
  if (kernel.is_function) {
    json.key("called").boolean(kernel.called);
  }
  if (kernel.estimated) {
    json.key("estimated").boolean(true);
  }
  if (kernel.slow_trig) {
    json.key("slow_trig").boolean(true);
  }
  write_list(json, "callees", kernel.callees, [&](const Callee& callee) {
    json.key("symbol").text(callee.symbol);
    for (const auto& [key, field] : k_callee_figures) {
      json.key(key).number(callee.*field);
    }
    json.key("recursive").boolean(callee.recursive);
  });
  write_list(json, "advisories", kernel.advisories,
             [&](const Advisory& advisory) { write_advisory(json, advisory); });
  json.key("location");
  if (kernel.location) {
    json.begin_object()
        .key("file")
        .text(kernel.location->file)
        .key("line")
        .number(kernel.location->line)
        .end_object();
  } else {
    json.null();
  }
  write_list(json, "spill_sites", kernel.spill_sites, [&](const SpillSite& site) {
    json.key("file").text(site.file).key("line").number(site.line);
    json.key("stores").number(site.stores).key("loads").number(site.loads).key("in_loop");
    site.in_loop ? json.boolean(*site.in_loop) : json.null();
  });
  write_code_facts(json, kernel.code);
  write_triton_facts(json, kernel.triton);
  if (!kernel.launches.empty()) {
    write_launches(json, kernel.launches);
  }
}

/// For whoever reads the list, provisional figures are unmeasured too.
std::vector<Unmeasured> with_unlinked(const Measurements& measurements) {
  std::vector<Unmeasured> gaps = measurements.unmeasured;
  std::set<std::pair<std::string_view, std::string_view>> listed;
  for (const Kernel& kernel : measurements.kernels) {
    if (kernel.provisional && !kernel.is_function && listed.emplace(kernel.source, kernel.arch).second) {
      gaps.push_back({kernel.source, kernel.arch, k_unlinked_reason, Gap::provisional});
    }
  }
  return gaps;
}

std::int64_t read_count(JsonValue value) {
  return value.count(k_max_figure).value_or(0);
}

Advisory read_advisory(JsonValue value) {
  return {std::string(value["code"].text()), std::string(value["text"].text())};
}

/// A kind from a later version counts as code with no figures.
Gap gap_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(k_gap_kinds, name);
  return found == k_gap_kinds.end() ? Gap::no_figures : static_cast<Gap>(found - k_gap_kinds.begin());
}

Unmeasured read_gap(JsonValue value) {
  return {.source = std::string(value["source"].text()),
          .arch = std::string(value["arch"].text()),
          .reason = std::string(value["reason"].text()),
          .kind = gap_kind_named(value["kind"].text())};
}

std::optional<ConstantBanks> read_constants(JsonValue value) {
  if (value.is_null()) {
    return std::nullopt;
  }
  ConstantBanks banks;
  value.for_each_member([&](std::string_view bank, JsonValue bytes) {
    const Figure number = parse_integer(bank);
    if (!(number >= 0 && number < 256)) {
      throw Error("\"constant_memory\" should have bank numbers as its keys");
    }
    banks.emplace_back(*number, read_count(bytes));
  });
  std::ranges::sort(banks);
  return banks;
}

void read_details(const JsonValue& value, Kernel& kernel) {
  value["callees"].for_each([&](JsonValue entry) {
    Callee& callee = kernel.callees.emplace_back(Callee{std::string(entry["symbol"].text())});
    for (const auto& [key, field] : k_callee_figures) {
      callee.*field = entry[key].count(k_max_figure);
    }
    callee.recursive = entry["recursive"].flag();
  });
  value["advisories"].for_each([&](JsonValue entry) { kernel.advisories.push_back(read_advisory(entry)); });
  if (const JsonValue location = value["location"]; !location.is_null()) {
    kernel.location = Location{std::string(location["file"].text()), read_count(location["line"])};
  }
  value["spill_sites"].for_each([&](JsonValue site) {
    kernel.spill_sites.push_back(
        {std::string(site["file"].text()), read_count(site["line"]), read_count(site["stores"]),
         read_count(site["loads"]),
         site["in_loop"].is_null() ? std::nullopt : std::optional(site["in_loop"].flag())});
  });
}

/// In the order of write_kernel, in which members are found at once.
void read_kernel(const JsonValue& value, Kernel& kernel) {
  for (const auto& [key, field] : k_texts) {
    kernel.*field = value[key].text();
  }
  for (const auto& [key, field] : kernel_figures()) {
    kernel.*field = value[key].count(k_max_figure);
  }
  kernel.constant_memory = read_constants(value["constant_memory"]);
  for (const auto& [key, field] : k_flags) {
    kernel.*field = value[key].flag();
  }
  // In a file without that key, only a binary can have given the size of the code.
  kernel.binary_read = kernel.binary_read || kernel.code_size.has_value();
  kernel.slow_trig = value["slow_trig"].flag();
  kernel.estimated = value["estimated"].flag();
  kernel.called = kernel.is_function && value["called"].flag();
  if (kernel.symbol.empty() || !(kernel.registers || value.has("registers"))) {
    throw Error("\"symbol\" or \"registers\" is missing");
  }
  read_details(value, kernel);
  kernel.code = read_code_facts(value);
  kernel.triton = read_triton_facts(value);
  kernel.launches = read_launches(value);
}

void write_left_out(JsonWriter& json, std::span<const LeftOut> own, std::span<const LeftOut> ignored) {
  json.key("left_out").begin_array();
  for (const bool by_budget : {false, true}) {
    for (const LeftOut& item : by_budget ? ignored : own) {
      json.begin_object().key("path").text(item.path).key("reason").text(item.reason);
      if (by_budget) {
        json.key("by_budget").boolean(true);
      }
      json.end_object();
    }
  }
  json.end_array();
}

} // namespace

void write_measurements(JsonWriter& json, const Measurements& measurements,
                        const std::vector<std::size_t>& order, const KernelExtras& extras,
                        std::span<const LeftOut> ignored) {
  json.key("schema").number(k_schema);
  for (const bool functions : {false, true}) {
    json.key(functions ? "functions" : "kernels").begin_array();
    for (std::size_t place = 0; place < measurements.kernels.size(); ++place) {
      const std::size_t i = order.empty() ? place : order[place];
      if (measurements.kernels[i].is_function == functions) {
        write_kernel(json.new_line().begin_object(), measurements.kernels[i]);
        if (extras && !functions) {
          extras(json, i);
        }
        json.end_object();
      }
    }
    json.new_line().end_array();
  }
  write_list(json, "unmeasured", with_unlinked(measurements), [&](const Unmeasured& gap) {
    json.key("source")
        .text_or_null(gap.source)
        .key("arch")
        .text_or_null(gap.arch)
        .key("reason")
        .text(gap.reason);
    json.key("kind").text(k_gap_kinds[static_cast<std::size_t>(gap.kind)]);
  });
  write_list(json, "advisories", measurements.advisories, [&](const FileAdvisory& remark) {
    json.key("source").text_or_null(remark.source).key("arch").text_or_null(remark.arch);
    write_advisory(json, remark.advisory);
  });
  write_left_out(json, measurements.left_out, ignored);
  json.key("sources").begin_array();
  for (const std::string& source : measurements.sources) {
    json.text(source);
  }
  json.end_array();
  if (measurements.run) {
    write_run(json.key("run").begin_object(), *measurements.run);
    json.key("nanoseconds").number(measurements.run->nanoseconds).end_object();
  }
}

Measurements read_measurements(JsonValue root) {
  const Figure schema = root["schema"].count(k_max_figure);
  if (schema > k_schema) {
    throw Error("it has schema {}, from a newer kernel-budget (this one reads {}); upgrade", *schema,
                k_schema);
  }
  if (schema != k_schema || root["kernels"].is_null()) {
    throw Error("\"schema\" or \"kernels\" is missing, so it is not a record or a report of kernel-budget");
  }
  Measurements result;
  result.kernels.reserve(root["kernels"].size() + root["functions"].size());
  for (const std::string_view list : {"kernels", "functions"}) {
    std::size_t number = 0;
    root[list].for_each([&](JsonValue value) {
      try {
        ++number;
        read_kernel(value, result.kernels.emplace_back(Kernel{.is_function = list == "functions"}));
      } catch (const Error& error) {
        throw Error("entry {} of \"{}\" is damaged: {}; build it again", number, list, error.what());
      }
    });
  }
  root["unmeasured"].for_each([&](JsonValue gap) { result.unmeasured.push_back(read_gap(gap)); });
  // The kernels themselves say which are provisional.
  std::erase_if(result.unmeasured, [](const Unmeasured& gap) { return gap.kind == Gap::provisional; });
  root["left_out"].for_each([&](JsonValue item) {
    if (!item["by_budget"].flag()) {
      result.left_out.push_back({std::string(item["path"].text()), std::string(item["reason"].text())});
    }
  });
  root["sources"].for_each([&](JsonValue source) { result.sources.emplace_back(source.text()); });
  root["advisories"].for_each([&](JsonValue remark) {
    result.advisories.push_back(
        {std::string(remark["source"].text()), std::string(remark["arch"].text()), read_advisory(remark)});
  });
  if (const JsonValue run = root["run"]; !run.is_null()) {
    result.run = read_run(run);
    result.run->nanoseconds = run["nanoseconds"].count(Timing::k_most).value_or(0);
  }
  return result;
}

} // namespace kb
