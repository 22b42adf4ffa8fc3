#include "recorder/part.hpp"

#include "recorder/protocol.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace kb::recorder {

namespace {

using Json = rapidjson::Writer<rapidjson::StringBuffer>;

void write_text(Json& json, std::string_view text) {
  json.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

void write_number(Json& json, const char* key, std::int64_t number) {
  json.Key(key);
  json.Int64(number);
}

void write_flag(Json& json, const char* key, bool flag) {
  json.Key(key);
  json.Bool(flag);
}

void write_texts(Json& json, const char* key, const std::set<std::string>& texts) {
  json.Key(key);
  json.StartArray();
  for (const std::string& text : texts) {
    if (!text.empty()) {
      write_text(json, text);
    }
  }
  json.EndArray();
}

void write_timing(Json& json, const Timing& timing) {
  write_number(json, "count", timing.count);
  write_number(json, "nanoseconds", timing.total);
  write_number(json, "shortest", timing.shortest);
  write_number(json, "longest", timing.longest);
  write_number(json, "deviation", std::llround(timing.deviation()));
}

void write_launch(Json& json, const KernelLaunch& launch, const Timing& timing) {
  json.StartObject();
  for (const auto& [key, extent] :
       {std::pair("block", launch.block), {"grid", launch.grid}, {"cluster", launch.cluster}}) {
    if (extent[0] != 0) {
      json.Key(key);
      json.StartArray();
      std::ranges::for_each(extent, [&](std::int64_t size) { json.Int64(size); });
      json.EndArray();
    }
  }
  write_number(json, "dynamic_shared_memory", launch.dynamic_shared);
  json.Key("arguments");
  json.StartObject();
  for (const auto& [position, value] : launch.arguments) {
    write_number(json, std::to_string(position).c_str(), value);
  }
  json.EndObject();
  write_timing(json, timing);
  json.EndObject();
}

void write_kernel(Json& json, const Starts::KnownKernel& known, const TimedLaunches& launches) {
  json.StartObject();
  json.Key("symbol");
  write_text(json, known.kernel->symbol);
  json.Key("code");
  write_text(json, known.kernel->code.hash);
  write_flag(json, "nvidia", known.kernel->code.is_nvidias);
  write_flag(json, "only_tried", known.is_only_tried);
  json.Key("launches");
  json.StartArray();
  for (const auto& [launch, timing] : launches) {
    write_launch(json, launch, timing);
  }
  json.EndArray();
  json.EndObject();
}

void write_transfers(Json& json, const Totals& totals) {
  json.Key("transfers");
  json.StartObject();
  for (const auto& [kind, transfers] : totals.transfers()) {
    write_text(json, kind);
    json.StartObject();
    write_number(json, "bytes", transfers.bytes);
    write_timing(json, transfers.timing);
    json.EndObject();
  }
  json.EndObject();
}

} // namespace

std::string part_text(Starts& starts, const Totals& totals, const Standing& standing, bool with_arguments) {
  rapidjson::StringBuffer text;
  Json json(text);
  json.StartObject();
  write_number(json, "profile", k_profile_version);
  write_number(json, "processes", standing.has_kernels ? 1 : 0);
  write_texts(json, "gpus", starts.gpus());
  write_texts(json, "incomplete", {standing.has_kernels ? standing.incomplete : ""});
  write_texts(json, "problems", {standing.problem});
  write_transfers(json, totals);
  json.Key("kernels");
  json.StartArray();
  for (const Starts::KnownKernel& known : starts.kernels()) {
    write_kernel(json, known, totals.launches_of(*known.kernel, with_arguments));
  }
  json.EndArray();
  json.EndObject();
  return {text.GetString(), text.GetSize()};
}

} // namespace kb::recorder
