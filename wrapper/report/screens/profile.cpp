#include "report/screens/profile.hpp"

#include "hazards/hazards.hpp"
#include "model/name.hpp"
#include "model/run.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

std::string on_gpus(const Run& run) {
  return run.gpus.empty() ? ""
                          : printable(" on " + join(std::vector(run.gpus.begin(), run.gpus.end()), " and "));
}

/// Work that is timed but not judged: a kernel whose code was not kept, or a kind of transfer.
struct OtherWork {
  std::string name;
  Timing timing;
};

/// The longest first.
std::vector<OtherWork> other_work(const Run& run, std::size_t name_width) {
  std::vector<OtherWork> work;
  for (const auto& [key, kernel] : run.kernels) {
    const std::string_view owner = kernel.is_nvidias ? " (NVIDIA's)" : " (no code)";
    const std::string name = short_name(demangle(key.first), name_width - owner.size());
    work.push_back({printable(name).append(owner), total_of(kernel.launches)});
  }
  for (const auto& [kind, transfers] : run.transfers) {
    work.push_back({printable(sprint("{}, {} bytes", kind, transfers.bytes)), transfers.timing});
  }
  std::ranges::stable_sort(work, std::greater(), [](const OtherWork& each) { return each.timing.total; });
  return work;
}

} // namespace

std::string recorded_text(const Run& run) {
  Timing all;
  std::int64_t kernels = 0;
  for (const auto& [key, kernel] : run.kernels) {
    all.add(total_of(kernel.launches));
    kernels += kernel.launches.empty() ? 0 : 1;
  }
  return sprint("{} in {} launch{} took {}{}", count_of(kernels, "kernel"), all.count,
                all.count == 1 ? "" : "es", time_text(static_cast<double>(all.total)), on_gpus(run));
}

std::vector<std::string> run_notes(const Run& run) {
  std::vector<std::string> notes{sprint("{} of GPU time in {} process{}{}",
                                        time_text(static_cast<double>(run.nanoseconds)), run.processes,
                                        run.processes == 1 ? "" : "es", on_gpus(run))};
  for (const std::string& reason : run.incomplete) {
    notes.push_back("the profile is incomplete: " + printable(reason));
  }
  return notes;
}

std::string render_rest_of_run(const Run& run, const Terminal& terminal) {
  constexpr std::size_t k_figures_width = 28;
  constexpr std::size_t k_least_width = 24;
  const std::size_t name_width = std::max(terminal.width, k_figures_width + k_least_width) - k_figures_width;
  const auto line = [](std::string_view share, std::string_view count, std::string_view each,
                       std::string_view name) {
    return sprint("{:>5}  {:>10}  {:>7}  {}", share, count, each, name);
  };
  const std::vector<OtherWork> work = other_work(run, name_width);
  std::string text =
      work.empty()
          ? ""
          : terminal.paint(Terminal::Ink::bold, line("share", "count", "each", "timed, not judged")) + "\n";
  for (const auto& [name, timing] : work) {
    text += line(share_text(share_of(timing, run)), std::to_string(timing.count), time_text(timing.mean()),
                 name) +
            "\n";
  }
  return text;
}

std::string hazards_text(const Kernel& kernel) {
  std::vector<std::string> causes;
  for (const HazardSite& site : kernel.code ? kernel.code->sites : std::vector<HazardSite>()) {
    if (const hazards::Cause* cause = hazards::find_cause(site.cause);
        cause != nullptr && cause->kind == hazards::Kind::hazard) {
      causes.push_back(site.cause);
    }
  }
  constexpr std::size_t k_most_causes = 2;
  const bool has_more = causes.size() > k_most_causes;
  causes.resize(std::min(causes.size(), k_most_causes));
  return join(causes, " ") + (has_more ? " …" : "");
}

} // namespace kb
