#include "wrap/recheck.hpp"

#include "compiler/depfile.hpp"
#include "inputs/build_directory.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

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
                                  Gate& gate, const Listener& listener) {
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
    rebase(item.record->measurements, item.record->roots, gate.roots(), working_tree());
    const Judgement result = gate.judge_record(*item.record);
    if (!result.fails) {
      listener.show(gate, result.verdict, module.build);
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

} // namespace

void recheck_build(const ModuleSettings& module, const std::string& configuration, Mode mode,
                   const Listener& listener) {
  const std::vector<ModuleTarget> targets = read_module_targets(module, configuration);
  const fs::path stamp = module.stamp(configuration);
  log_line("recheck " + module.build.native());
  remove_file(stamp);
  Gate gate(module.budget, mode, module);
  listener.relay(depfile_warnings(gate.files()));
  const std::set<std::size_t> failing =
      mode == Mode::off ? std::set<std::size_t>() : judge_built(targets, module, gate, listener);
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
}

} // namespace kb
