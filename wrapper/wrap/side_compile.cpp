#include "wrap/side_compile.hpp"

#include "binary/code.hpp"
#include "budget/launches.hpp"
#include "hazards/code_facts.hpp"
#include "inputs/decoding.hpp"
#include "model/name.hpp"
#include "replay/replayer.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

/// The failing kernels of one source and architecture.
struct LineSearch {
  SourceCommand compile;
  std::string arch;
  std::set<Kernel*> kernels;
  Measurements
      twins; ///< Those whose code is the same with -lineinfo, under the symbols that they have without.
};

std::optional<SourceCommand> compile_in(const Record& record, const fs::path& source) {
  const auto is_it = [&](const fs::path& path) { return working_tree().without_links(path) == source; };
  const auto found = std::ranges::find_if(record.sources, is_it);
  if (found == record.sources.end()) {
    return std::nullopt;
  }
  return SourceCommand{.path = *found, .command = record.command, .output = record.output};
}

/// For a link, that of the object which it took in.
std::optional<SourceCommand> compile_of(const Record& record, const Kernel& kernel) {
  const fs::path source = working_tree().without_links(record.roots.locate(kernel.source));
  std::optional<SourceCommand> compile = compile_in(record, source);
  for (auto input = record.link_inputs.begin(); !compile && input != record.link_inputs.end(); ++input) {
    if (const std::optional<Record> object = current_record(input->output)) {
      compile = compile_in(*object, source);
    }
  }
  return compile;
}

std::vector<LineSearch> plan_searches(Record& record, const Verdict& verdict) {
  std::vector<Kernel>& kernels = record.measurements.kernels;
  std::map<std::pair<std::string, std::string>, std::set<Kernel*>> failing;
  for (const Finding& finding : verdict.findings) {
    const Kernel* kernel = finding.kernel;
    if (finding.is_violation() && kernel != nullptr && kernel->binary_read && !kernel->location) {
      failing[{kernel->source, kernel->arch}].insert(
          &kernels[static_cast<std::size_t>(kernel - kernels.data())]);
    }
  }
  std::vector<LineSearch> searches;
  for (auto& [build, group] : failing) {
    if (std::optional<SourceCommand> compile = compile_of(record, **group.begin())) {
      searches.push_back({std::move(*compile), build.second, std::move(group)});
    }
  }
  return searches;
}

/// A symbol can have a hash of the command in it, so kernels are told apart by their names.
std::vector<KernelCode> wanted_code(std::string_view bytes, const LineSearch& search) {
  std::set<std::string> names;
  for (const Kernel* kernel : search.kernels) {
    names.insert(identity(kernel->name));
  }
  ReadOptions options{.keep_code = true};
  options.wants_code = [&](const Kernel& kernel) {
    return kernel.arch == search.arch && names.contains(identity(demangle(kernel.symbol)));
  };
  std::vector<KernelCode> found;
  for (DeviceImage& image : parse_binary(bytes, search.compile.path.native(), options)) {
    for (auto& [index, code] : image.code) {
      found.push_back({std::move(image.kernels[index]), std::move(code)});
      found.back().kernel.name = identity(demangle(found.back().kernel.symbol));
    }
  }
  return found;
}

void find_twins(LineSearch& search, const Replayer& replayer, const KnownLaunches& launches) {
  std::map<std::string_view, const Kernel*> by_symbol;
  for (const Kernel* kernel : search.kernels) {
    by_symbol.emplace(kernel->symbol, kernel);
  }
  const std::vector<KernelCode> lined = wanted_code(replayer.compile_with_lines(search.arch), search);
  std::multimap<std::string_view, const KernelCode*> by_name;
  for (const KernelCode& each : lined) {
    by_name.emplace(each.kernel.name, &each);
  }
  for (const KernelCode& built : wanted_code(MappedFile(search.compile.output).bytes(), search)) {
    const auto [first, last] = by_name.equal_range(built.kernel.name);
    const auto same = std::find_if(
        first, last, [&](const auto& entry) { return sass::same_code(entry.second->code, built.code); });
    if (const auto own = by_symbol.find(built.kernel.symbol); same != last && own != by_symbol.end()) {
      Kernel& twin = search.twins.kernels.emplace_back(same->second->kernel);
      twin.symbol = built.kernel.symbol;
      twin.code = facts_of(*own->second, same->second->code, launches.of(*own->second));
    }
  }
}

/// A link adds the functions of other files, so only the places that the kernel's own file shows are taken.
void take_places(CodeFacts& linked, const CodeFacts& own) {
  if (own.live_registers == linked.live_registers) {
    linked.holders = own.holders;
  }
  for (auto* sites : {&linked.sites, &linked.light_sites}) {
    for (HazardSite& site : *sites) {
      if (const HazardSite* twin = own.site_of(site.cause)) {
        site.locations = twin->locations;
      }
    }
  }
}

void take_lines(Kernel& kernel, const Kernel& twin) {
  kernel.location = twin.location;
  kernel.spill_sites = twin.spill_sites;
  if (!kernel.linked) {
    kernel.code = twin.code;
  } else if (kernel.code && twin.code) {
    take_places(*kernel.code, *twin.code);
  }
}

bool take_all_lines(LineSearch& search, const Record& record) {
  rebase_line_tables(search.twins, record);
  std::map<std::string_view, const Kernel*> by_symbol;
  for (const Kernel& twin : search.twins.kernels) {
    by_symbol.emplace(twin.symbol, &twin);
  }
  for (Kernel* kernel : search.kernels) {
    if (const auto twin = by_symbol.find(kernel->symbol); twin != by_symbol.end()) {
      take_lines(*kernel, *twin->second);
    }
  }
  return !by_symbol.empty();
}

/// Calls `step`, and only logs its Error.
void attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    log_warning(sprint("no lines: {}", error.what()));
  }
}

} // namespace

bool add_lines(Record& record, const Verdict& verdict, const Relay& relay) {
  std::vector<LineSearch> searches;
  attempt([&] { searches = plan_searches(record, verdict); });
  std::set<fs::path> announced;
  bool gained = false;
  for (LineSearch& search : searches) {
    const fs::path& source = search.compile.path;
    attempt([&] {
      // The compiler is the one that this command has just run, whatever an object's record names.
      const Replayer replayer(plan_replay(search.compile, source, search.arch),
                              TrustedNvcc{record.command.argv.at(0)});
      if (announced.insert(source).second) {
        relay(sprint("kernel-budget: compiling {} again with -lineinfo to find the lines "
                     "(KERNEL_BUDGET_LINES=off skips this)\n",
                     printable(display_path(source))));
      }
      find_twins(search, replayer, known_launches(record.measurements.kernels, verdict));
      gained = take_all_lines(search, record) || gained;
    });
  }
  return gained;
}

} // namespace kb
