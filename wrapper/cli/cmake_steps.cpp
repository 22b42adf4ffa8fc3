#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/gate.hpp"
#include "cli/session.hpp"
#include "compiler/depfile.hpp"
#include "report/diagnostics.hpp"
#include "store/build_directory.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

// The re-check runs before any target, whenever the budget, the baseline or the mode has changed. It judges
// the records that are there, and touches the trigger of each target with a violation. It does not fail for
// one, because the record may be of code that has since been fixed: the target's own commands run again, and
// they fail.

namespace kb {

namespace {

ModuleSettings required_module(const Options& options) {
  const auto module = module_of(options);
  if (!module) {
    throw Error("this command is a step of the CMake module");
  }
  return *module;
}

struct Built {
  std::size_t target = 0;
  fs::path path;
  bool is_link = false;
  std::optional<Record> record;
};

std::vector<Built> read_built(const std::vector<ModuleTarget>& targets) {
  std::vector<Built> built;
  for (std::size_t t = 0; t < targets.size(); ++t) {
    for (const auto* paths : {&targets[t].objects, &targets[t].links}) {
      for (const fs::path& path : *paths) {
        if (is_file(path) && !is_intermediate_output(path)) {
          built.push_back({t, path, paths == &targets[t].links});
        }
      }
    }
  }
  parallel_for(built.size(), [&](std::size_t i) {
    try {
      built[i].record = current_record(built[i].path);
    } catch (const Error& error) {
      log_line(error.what()); // Building it again mends the record.
    }
  });
  return built;
}

/// The indices of the targets whose commands must run again.
std::set<std::size_t> judge_built(const std::vector<ModuleTarget>& targets, const ModuleSettings& module,
                                  Gate& gate) {
  std::set<std::size_t> failing;
  std::vector<Built> built = read_built(targets);
  gate.load_baseline();
  for (Built& item : built) {
    if (!item.record) {
      failing.insert(item.target);
      // Built before us, it does not depend on the trigger. Ninja sees that its command has changed; make
      // does not.
      if (module.makefiles) {
        remove_file(item.path);
      }
      continue;
    }
    rebase(item.record->measurements, item.record->roots, gate.roots());
    const Gate::Result result = gate.judge_record(*item.record, module.build);
    if (!result.fails) {
      print_error(result.text);
      continue;
    }
    failing.insert(item.target);
    // Under Ninja, a static library's device link runs again only if one of its objects is newer.
    for (const LinkInput& input :
         targets[item.target].objects.empty() ? item.record->link_inputs : std::vector<LinkInput>()) {
      if (const auto owner = std::ranges::find(built, input.output, &Built::path); owner != built.end()) {
        failing.insert(owner->target);
        break;
      }
    }
  }
  return failing;
}

/// One of `files` that does not exist yet is watched through its folder.
std::vector<fs::path> watched_paths(std::vector<fs::path> files) {
  for (fs::path& file : files) {
    while (!file_state(file.c_str()) && file != file.parent_path()) {
      file = file.parent_path();
    }
  }
  return files;
}

/// The marker takes the time of the newest watched path, or a build would never come to rest. It cannot be
/// older: Ninja 1.11 dates this step by its newest known input, and a budget that has just appeared is not
/// one. It cannot be now: later Ninjas date the step by its start.
void write_marker(const fs::path& marker, const std::vector<fs::path>& watched) {
  write_file(marker, "");
  auto newest = fs::file_time_type::min();
  for (const fs::path& path : watched) {
    newest = std::max(newest, fs::last_write_time(path));
  }
  fs::last_write_time(marker, newest);
}

std::string watch_list(const fs::path& stamp, const fs::path& marker, const std::vector<fs::path>& watched) {
  std::string text = sprint("{}: {}", depfile_escaped(stamp), depfile_escaped(marker));
  for (const fs::path& path : watched) {
    text.append(" ").append(depfile_escaped(path));
  }
  return text + "\n";
}

/// Whether no single command could have said it.
bool needs_whole_build(const Finding& finding, const Verdict& verdict, const Measurements& measurements,
                       const std::optional<Baseline>& baseline) {
  using enum Finding::Kind;
  if (finding.kernel == nullptr) {
    return finding.kind == unmatched || finding.kind == no_baseline;
  }
  const Kernel& kernel = *finding.kernel;
  if (kernel.is_function && kernel.provisional) {
    return true; // It waited for a device link, and none has taken it in.
  }
  // A compile cannot tell whether a namesake in another source has moved here, so it lends that row's excuse
  // and compares nothing.
  const BaselineRow* row =
      verdict.assessments[static_cast<std::size_t>(&kernel - measurements.kernels.data())].baseline;
  if (row != nullptr) {
    return finding.kind == regression && !row->source.empty() && row->source != kernel.source;
  }
  const std::string family = without_parameters(identity(kernel.name));
  return finding.excusable && baseline && std::ranges::any_of(*baseline, [&](const BaselineRow& other) {
           return other.source != kernel.source && without_parameters(other.name) == family;
         });
}

} // namespace

int run_cmake_recheck(const Options& options) {
  const ModuleSettings module = required_module(options);
  const std::string configuration = module_configuration(options);
  const Mode mode = choose_mode(options, module).value;
  const std::vector<ModuleTarget> targets = read_module_targets(module, configuration);
  const fs::path stamp = module.stamp(configuration);
  log_line("recheck " + module.build.native());
  remove_file(stamp);
  Gate gate(module.budget, mode, module);
  gate.warn_if_unwatchable();
  const std::set<std::size_t> failing =
      mode == Mode::off ? std::set<std::size_t>() : judge_built(targets, module, gate);
  for (std::size_t t = 0; t < targets.size(); ++t) {
    if (const fs::path trigger = module.trigger(targets[t].name, configuration);
        failing.contains(t) || !is_file(trigger)) {
      write_file(trigger, "");
    }
  }
  const fs::path marker = module.usual_mode_marker(configuration);
  const std::vector<fs::path> watched = watched_paths(gate.files());
  if (mode_name(mode) != module.mode || gate.is_outdated()) {
    remove_file(marker);
  } else {
    write_marker(marker, watched);
  }
  write_file(stamp.native() + ".d", watch_list(stamp, marker, watched));
  touch(stamp);
  return k_within_budget;
}

int run_cmake_finish(const Options& options) {
  const ModuleSettings module = required_module(options);
  const Mode mode = choose_mode(options, module).value;
  if (mode == Mode::record || mode == Mode::off || !is_file(module.budget)) {
    return k_within_budget;
  }
  Options plain{.variant = module_configuration(options)};
  plain.variant = plain.variant->empty() || module.variants.size() == 1 ? std::nullopt : plain.variant;
  const std::vector<std::string> names{module.build};
  Session session = make_session(plain, names, read_named_inputs(plain, names), module.budget);
  session.context.terminal = terminal_of(STDERR_FILENO);
  const std::optional<Baseline> baseline = session.read_baseline();
  Verdict verdict = session.verdict(baseline, session.judge_options(plain));
  std::erase_if(verdict.findings, [&](const Finding& finding) {
    return !needs_whole_build(finding, verdict, session.inputs.measurements, baseline);
  });
  for (Finding& finding : verdict.findings) {
    finding.is_error = finding.is_error && mode == Mode::error && finding.kernel != nullptr;
  }
  print_error(render_diagnostics(verdict.findings, session.context));
  return std::ranges::any_of(verdict.findings, &Finding::is_error) ? k_violation : k_within_budget;
}

} // namespace kb
