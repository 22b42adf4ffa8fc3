#include "report/formats/html_usage.hpp"

#include "model/run.hpp"
#include "report/screens/profile.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// "8 × 74.1 us"
std::string count_and_mean(const Timing& timing) {
  return sprint("{} × {}", timing.count, time_text(timing.mean()));
}

void write_page_launch(JsonWriter& json, const KernelLaunch& launch, std::string_view weight) {
  json.begin_object().key("text").text(launch_text(launch)).key("weight").text(weight).end_object();
}

void write_timed_usage(JsonWriter& json, const Kernel& kernel, const Run& run) {
  const Timing total = total_of(kernel.launches);
  const double share = share_of(total, run);
  json.begin_object().key("origin").text("run").key("share").begin_object().key("percent").number(share);
  json.key("text").text(share_text(share)).key("timing").text(count_and_mean(total)).end_object();
  json.key("launches").begin_array();
  for (const auto& [launch, timing] : by_time(kernel.launches)) {
    write_page_launch(
        json, launch,
        sprint("{} of the GPU time, {}", share_text(share_of(timing, run)), count_and_mean(timing)));
  }
  json.end_array().end_object();
}

/// The baseline has it in whole per cent.
void write_stored_share(JsonWriter& json, Figure share) {
  if (!share) {
    json.null();
    return;
  }
  json.begin_object().key("percent").number(*share);
  json.key("text").text(*share == 0 ? "<1%" : sprint("{}%", *share)).end_object();
}

} // namespace

void write_html_usage(JsonWriter& json, const Kernel& kernel, const Assessment& assessment,
                      const std::optional<Run>& run) {
  if (run && !kernel.launches.empty()) {
    write_timed_usage(json, kernel, *run);
    return;
  }
  std::vector<KernelLaunch> launches = assessment.launches;
  std::erase(launches, KernelLaunch());
  if (launches.empty() && !assessment.usage) {
    json.null();
    return;
  }
  const Usage usage = assessment.usage.value_or(Usage());
  json.begin_object().key("origin").text(usage.launches.empty() ? "declared" : "baseline");
  // The shares of two runs do not add up.
  write_stored_share(json.key("share"), run ? Figure() : usage.share);
  json.key("launches").begin_array();
  for (const KernelLaunch& launch : launches) {
    write_page_launch(json, launch, "");
  }
  for (const KernelLaunch& launch : usage.rare) {
    write_page_launch(json, launch, "little of its time");
  }
  json.end_array().end_object();
}

std::vector<std::string> html_run_notes(const Run& run) {
  Timing unlisted;
  for (const auto& [key, kernel] : run.kernels) {
    unlisted.add(total_of(kernel.launches));
  }
  for (const auto& [kind, transfers] : run.transfers) {
    unlisted.add(transfers.timing);
  }
  std::vector<std::string> notes = run_notes(run);
  if (unlisted.total > 0) {
    notes.push_back(sprint("{} of the GPU time has no entry here: copies, fills, and kernels whose code is "
                           "NVIDIA's or was not kept",
                           share_text(share_of(unlisted, run))));
  }
  return notes;
}

} // namespace kb
