#include "wrap/recheck.hpp"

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
      log_warning(error.what()); // Building it again mends the record.
    }
  });
  return built;
}

/// The indices of the targets whose commands must run again.
std::set<std::size_t> judge_built(const std::vector<ModuleTarget>& targets, const ModuleSettings& module,
                                  Gate& gate, const Listener& listener) {
  std::set<std::size_t> failing;
  std::set<std::string> said;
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
    gate.prepare(*item.record);
    Judgement result = gate.judge_record(*item.record);
    if (!result.fails) {
      // What is missing from the baseline is missing for every object.
      std::erase_if(result.verdict.findings, [&](const Finding& finding) {
        return finding.kind == Finding::Kind::no_baseline && !said.insert(finding.message).second;
      });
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

/// What the targets were last checked under: the policy on the first line, then the targets and this program.
std::string stamp_text(const Gate& gate, const ModuleSettings& module, const std::string& configuration) {
  const FileState program = file_state("/proc/self/exe").value_or(FileState{});
  return sprint("{}\n{} {} {} {}\n", gate.policy_digest(), file_hash(module.target_list(configuration)),
                module.budget.native(), program.size, program.modified);
}

std::string read_stamp(const fs::path& stamp) {
  try {
    return read_file(stamp, k_mib);
  } catch (const Error&) {
    return ""; // There is none, or another command of the build has just removed it.
  }
}

} // namespace

void recheck_build(const ModuleSettings& module, const std::string& configuration, Mode mode,
                   const Listener& listener) {
  Gate gate(module.budget, mode, module);
  const fs::path stamp = module.stamp(configuration);
  const std::string text = stamp_text(gate, module, configuration);
  if (read_stamp(stamp) == text) {
    return;
  }
  listener.relay("Checking built kernels against the budget\n");
  log_info("recheck " + module.build.native());
  remove_file(stamp);
  const std::vector<ModuleTarget> targets = read_module_targets(module, configuration);
  const std::set<std::size_t> failing =
      mode == Mode::off ? std::set<std::size_t>() : judge_built(targets, module, gate, listener);
  for (std::size_t t = 0; t < targets.size(); ++t) {
    if (const fs::path trigger = module.trigger(targets[t].name, configuration);
        failing.contains(t) || !is_file(trigger)) {
      write_file(trigger, "");
    }
  }
  write_file(stamp, text);
  touch(stamp);
}

void require_recheck_if_policy_differs(const ModuleSettings& module, const Gate& gate) {
  const std::string first_line = gate.policy_digest() + "\n";
  for (const std::string& variant : module.variants) {
    if (!read_stamp(module.stamp(variant)).starts_with(first_line)) {
      remove_file(module.stamp(variant));
    }
  }
}

} // namespace kb
