#include "wrap/link_inputs.hpp"

#include "binary/archive.hpp"
#include "binary/elf_file.hpp"
#include "inputs/build_files.hpp"
#include "model/measurements.hpp"
#include "model/name.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"
#include "sys/hash.hpp"
#include "sys/log.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

bool is_relocatable(std::string_view object) {
  return contains(object, "__nv_relfatbin");
}

bool awaits_link(const Record& record) {
  return std::ranges::count(record.measurements.unmeasured, Gap::awaiting_link, &Unmeasured::kind) > 0;
}

class InputFinder {
public:
  InputFinder(const Invocation& link, const std::optional<ModuleSettings>& module)
      : m_link(link), m_module(module) {}

  std::vector<Record> find() {
    for (const fs::path& input : m_link.link_inputs) {
      if (is_file(input) && input.filename() != "libcudadevrt.a") {
        add_input(input);
      }
    }
    for (const fs::path& path : m_members.empty() ? std::set<fs::path>() : candidate_records()) {
      // Under KERNEL_BUDGET_RECORDS a hash follows the object's name.
      const std::string name = path.filename();
      const std::string stem = name.substr(0, name.size() - k_record_suffix.size());
      if ((m_members.contains(stem) || m_members.contains(stem.substr(0, stem.rfind('-')))) &&
          is_file(path)) {
        add_record(path);
      }
    }
    return std::move(m_found);
  }

private:
  void add_input(const fs::path& input) {
    const MappedFile file(input);
    if (binary::is_thin_archive(file.bytes())) {
      for (const binary::Member& member : binary::members_of(file.bytes())) {
        add_object((input.parent_path() / member.name).lexically_normal());
      }
    } else if (binary::is_archive(file.bytes())) {
      for (const binary::Member& member : binary::members_of(file.bytes())) {
        if (is_relocatable(member.bytes)) {
          m_members.emplace(member.name);
          m_wanted.insert(hash_hex(member.bytes));
          m_folders.insert(input.parent_path());
        }
      }
    } else {
      add_object(input);
    }
  }

  void add_object(const fs::path& object) {
    if (const fs::path path = record_path(object); is_file(path)) {
      m_wanted.insert(file_hash(object));
      add_record(path);
    }
  }

  void add_record(const fs::path& path) {
    try {
      Record record = read_record(path);
      if ((awaits_link(record) || std::ranges::any_of(record.measurements.kernels, &Kernel::provisional)) &&
          m_wanted.erase(record.output_hash) > 0) {
        m_found.push_back(std::move(record));
      }
    } catch (const Error& error) {
      log_warning(
          error.what()); // `check` names a damaged record; the link is still judged on what it printed.
    }
  }

  std::set<fs::path> candidate_records() {
    std::set<fs::path> paths;
    if (m_module) {
      for (const std::string& variant : m_module->variants) {
        for (const ModuleTarget& target : read_module_targets(*m_module, variant)) {
          std::ranges::transform(target.objects, std::inserter(paths, paths.end()),
                                 [](const fs::path& object) { return record_path(object); });
        }
      }
      return paths;
    }
    const std::string elsewhere = environment("KERNEL_BUDGET_RECORDS");
    m_folders.insert(m_link.directory);
    for (const fs::path& folder : elsewhere.empty() ? m_folders : std::set{absolute_path(elsewhere)}) {
      std::ranges::move(find_records(folder), std::inserter(paths, paths.end()));
    }
    return paths;
  }

  const Invocation& m_link;
  const std::optional<ModuleSettings>& m_module;
  std::set<std::string> m_members;
  std::set<std::string> m_wanted;
  std::set<fs::path> m_folders;
  std::vector<Record> m_found;
};

/// The strings in an object's read-only data, among which are the names under which it registers its kernels.
std::set<std::string> registered_names(const fs::path& object) {
  std::set<std::string> names;
  try {
    const MappedFile file(object);
    const binary::ElfFile elf(file.bytes());
    for (const binary::Section& section : elf.sections()) {
      if (section.name.starts_with(".rodata")) {
        for (const std::string_view name : split(elf.contents(section), '\0')) {
          names.emplace(name);
        }
      }
    }
  } catch (const Error& error) {
    log_warning(error.what());
  }
  return names;
}

/// With -dlto or PTX, a compile prints no kernels, so only its object can tell which of the link's are its
/// own.
void attribute_late_kernels(Record& link, const std::vector<Record>& inputs) {
  std::vector<Kernel>& kernels = link.measurements.kernels;
  std::map<std::string, std::vector<const Record*>> owners;
  for (const Kernel& kernel : kernels) {
    if (kernel.source.empty() && !kernel.is_function) {
      owners[kernel.symbol];
    }
  }
  for (const Record& input : inputs) {
    if (!owners.empty() && awaits_link(input) && input.sources.size() == 1) {
      for (const std::string& name : registered_names(input.output)) {
        if (const auto owner = owners.find(name); owner != owners.end()) {
          owner->second.push_back(&input);
        }
      }
    }
  }
  for (std::size_t i = 0, count = kernels.size(); i < count; ++i) {
    if (!kernels[i].source.empty() || kernels[i].is_function) {
      continue;
    }
    for (const Record* owner : owners[kernels[i].symbol]) {
      Kernel& kernel = kernels[i].source.empty() ? kernels[i] : kernels.emplace_back(Kernel(kernels[i]));
      kernel.source = link.roots.portable(owner->sources[0], working_tree());
    }
    if (kernels[i].source.empty() && inputs.empty() && link.sources.size() == 1) {
      kernels[i].source = link.roots.portable(link.sources[0], working_tree());
    }
  }
}

} // namespace

std::vector<Record> find_link_inputs(const Invocation& link, const std::optional<ModuleSettings>& module) {
  try {
    return InputFinder(link, module).find();
  } catch (const Error& error) {
    log_warning(error.what());
    return {};
  }
}

void complete_link(Record& link, std::vector<Record> inputs) {
  Measurements& all = link.measurements;
  for (Record& input : inputs) {
    link.link_inputs.push_back({input.output, input.output_hash});
    link.variant = link.variant.empty() ? input.variant : link.variant;
    rebase(input.measurements, input.roots, link.roots, working_tree());
    append(all, {.kernels = std::move(input.measurements.kernels)});
  }
  for (Kernel& kernel : all.kernels) {
    kernel.variant = link.variant;
  }
  settle(all);
  // Unless the link's own report was unreadable, a kernel that is still provisional is one that it dropped.
  const bool complete = std::ranges::count(all.unmeasured, Gap::no_figures, &Unmeasured::kind) == 0;
  std::erase_if(all.kernels,
                [&](const Kernel& kernel) { return complete && kernel.provisional && !kernel.is_function; });
  for (Kernel& kernel : all.kernels) {
    kernel.provisional = kernel.provisional && !kernel.is_function;
  }
  // A function that no kernel calls costs nothing, if the binary told us who calls whom. It stays, for the
  // baseline.
  const auto has_graph = [](const Kernel& kernel) { return !kernel.linked || kernel.binary_read; };
  if (complete && std::ranges::all_of(all.kernels, has_graph)) {
    for (Kernel& kernel : all.kernels) {
      kernel.called = kernel.is_function;
    }
  }
  attribute_late_kernels(link, inputs);
}

} // namespace kb
