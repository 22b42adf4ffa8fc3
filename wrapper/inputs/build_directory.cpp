#include "inputs/build_directory.hpp"

#include "binary/reader.hpp"
#include "store/measurements_json.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

Unmeasured gap_for(const fs::path& object) {
  if (!is_file(object)) {
    return {object, "", "not built yet", Gap::not_built};
  }
  if (is_intermediate_output(object)) {
    return {object, "", k_ptx_only_reason};
  }
  return {object, "",
          "built without kernel-budget, or its last compile failed, so it has no record; `kernel-budget "
          "doctor` looks for the cause",
          Gap::no_record};
}

void add_objects(const std::vector<fs::path>& objects, BuildContents& contents, const Progress& progress) {
  std::vector<std::optional<Record>> records(objects.size());
  parallel_for(
      objects.size(), [&](std::size_t i) { records[i] = current_record(objects[i]); }, progress);
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (records[i]) {
      contents.records.push_back(std::move(*records[i]));
    } else {
      contents.gaps.push_back(gap_for(objects[i]));
    }
  }
}

BuildContents read_module_build(const ModuleSettings& settings, const std::optional<std::string>& only,
                                const Progress& progress) {
  BuildContents contents{.budget = settings.budget};
  for (const std::string& variant : settings.variants) {
    if (only && settings.variants.size() > 1 && variant != *only) {
      continue;
    }
    std::vector<fs::path> objects;
    for (const ModuleTarget& target : read_module_targets(settings, variant)) {
      objects.insert(objects.end(), target.objects.begin(), target.objects.end());
      std::ranges::copy_if(target.links, std::back_inserter(objects),
                           [](const fs::path& link) { return is_file(record_path(link)); });
    }
    // Of several configurations, one that was never built is not this build's concern.
    const auto built = [](const fs::path& object) { return is_file(object) || is_file(record_path(object)); };
    if (settings.variants.size() == 1 || std::ranges::any_of(objects, built)) {
      add_objects(objects, contents, progress);
    }
  }
  return contents;
}

/// The outputs of the CUDA commands in a compilation database.
std::vector<fs::path> listed_objects(const fs::path& database, const fs::path& directory) {
  std::vector<fs::path> objects;
  const JsonDocument document(read_file(database, k_max_json_bytes), display_path(database));
  document.root().for_each([&](JsonValue entry) {
    const std::string command(entry["command"].text());
    if (!entry.has("arguments") && !contains(command, "cu") && !contains(command, "nvcc")) {
      return;
    }
    Argv argv = split_command(command);
    entry["arguments"].for_each([&](JsonValue word) { argv.emplace_back(word.text()); });
    const fs::path place = entry["directory"].text();
    std::error_code ignored;
    // A copied build directory's database speaks of the original.
    if (!argv.empty() && is_inside(fs::weakly_canonical(place, ignored), fs::canonical(directory))) {
      for (const Output& output : parse_invocation(split_launch(argv), place).outputs) {
        objects.push_back(output.path);
      }
    }
  });
  std::ranges::sort(objects);
  objects.erase(std::unique(objects.begin(), objects.end()), objects.end());
  return objects;
}

/// Ninja Multi-Config lists every configuration, each in a folder of its name.
void drop_unbuilt_configurations(BuildContents& contents, const fs::path& directory) {
  walk_files(
      directory, [](const fs::path&) { return false; },
      [&](const fs::path& file) {
        const std::string stem = file.stem();
        std::string_view name = stem;
        if (file.extension() != ".ninja" || !consume(name, "build-")) {
          return;
        }
        const std::string folder = sprint(".dir/{}/", name);
        if (std::ranges::none_of(contents.records,
                                 [&](const Record& r) { return contains(r.output.native(), folder); })) {
          std::erase_if(contents.gaps, [&](const Unmeasured& g) {
            return g.kind == Gap::not_built && contains(g.source, folder);
          });
        }
      });
}

bool has_living_sources(const Record& record) {
  const bool from_elsewhere = !is_folder(record.command.directory);
  return from_elsewhere ||
         std::ranges::all_of(record.sources, [](const fs::path& s) { return s.empty() || is_file(s); });
}

bool has_device_code(const fs::path& object) {
  try {
    const auto has_code = [](const DeviceImage& image) {
      return image.kind == DeviceImage::Kind::cubin ? !image.kernels.empty() : image.may_have_kernels;
    };
    return std::ranges::any_of(read_binary(object), has_code);
  } catch (const Error&) {
    return contains(MappedFile(object).bytes(), "fatbin");
  }
}

void walk_build(const fs::path& directory, const std::function<void(const fs::path&)>& visit) {
  const auto enter = [](const fs::path& folder) {
    return folder.filename() != ".git" && !is_probe_path(folder / "");
  };
  walk_files(directory, enter, visit);
}

BuildContents read_unlisted_build(const fs::path& directory, const Progress& progress) {
  std::vector<fs::path> paths;
  std::set<fs::path> objects;
  std::set<fs::path> kept_by_nvcc;
  walk_build(directory, [&](const fs::path& file) {
    if (file.native().ends_with(k_record_suffix)) {
      paths.push_back(file);
    } else if (file.extension() == ".o" || file.extension() == ".cubin" || file.extension() == ".fatbin") {
      objects.insert(file);
    } else if (file.extension() == ".module_id") {
      kept_by_nvcc.insert(file.parent_path());
    }
  });
  // With --keep, nvcc leaves cubins and fatbins that are no outputs.
  std::erase_if(objects, [&](const fs::path& file) {
    return file.extension() != ".o" && kept_by_nvcc.contains(file.parent_path());
  });
  std::ranges::sort(paths);
  std::vector<Record> records(paths.size());
  parallel_for(
      paths.size(), [&](std::size_t i) { records[i] = read_record(paths[i]); }, progress);
  BuildContents contents;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const fs::path beside = paths[i].native().substr(0, paths[i].native().size() - k_record_suffix.size());
    const fs::path object = is_file(beside) ? beside : records[i].output;
    const bool living = has_living_sources(records[i]);
    objects.erase(object);
    if (living && describes_output(records[i], paths[i], object)) {
      contents.records.push_back(std::move(records[i]));
    } else if (living) {
      contents.gaps.push_back(gap_for(object));
    }
  }
  for (const fs::path& object : objects) {
    if (auto record = current_record(object)) {
      if (has_living_sources(*record)) {
        contents.records.push_back(std::move(*record));
      }
    } else if (is_file(object) && has_device_code(object)) {
      contents.gaps.push_back(gap_for(object));
    }
  }
  return contents;
}

/// A compilation database does not list links.
void add_link_records(BuildContents& contents, const fs::path& directory) {
  std::set<fs::path> known;
  bool needs_link = false;
  for (const Record& record : contents.records) {
    known.insert(record_path(record.output));
    needs_link =
        needs_link || std::ranges::any_of(record.measurements.kernels, &Kernel::provisional) ||
        std::ranges::count(record.measurements.unmeasured, Gap::awaiting_link, &Unmeasured::kind) > 0;
  }
  const std::string elsewhere = environment("KERNEL_BUDGET_RECORDS");
  for (const fs::path& path : needs_link
                                  ? find_records(elsewhere.empty() ? directory : absolute_path(elsewhere))
                                  : std::vector<fs::path>()) {
    if (!known.contains(path)) {
      if (Record record = read_record(path); record.is_link && !record.link_inputs.empty()) {
        contents.records.push_back(std::move(record));
      }
    }
  }
}

} // namespace

void drop_stale_links(std::vector<Record>& records, const fs::path& directory) {
  if (std::ranges::all_of(records, [](const Record& record) { return record.link_inputs.empty(); })) {
    return;
  }
  std::set<std::string> hashes;
  std::set<fs::path> outputs;
  for (const Record& record : records) {
    hashes.insert(record.output_hash);
    outputs.insert(record.output);
  }
  std::erase_if(records, [&](const Record& record) {
    return std::ranges::any_of(record.link_inputs, [&](const LinkInput& input) {
      return !hashes.contains(input.hash) &&
             (outputs.contains(input.output) || is_inside(input.output, directory));
    });
  });
}

bool is_intermediate_output(const fs::path& object) {
  return object.extension() == ".ptx" || object.extension() == ".optixir";
}

std::vector<fs::path> find_records(const fs::path& directory) {
  std::vector<fs::path> paths;
  walk_build(directory, [&](const fs::path& file) {
    if (file.native().ends_with(k_record_suffix)) {
      paths.push_back(file);
    }
  });
  std::ranges::sort(paths);
  return paths;
}

BuildContents read_build_directory(const fs::path& directory, const std::optional<std::string>& variant,
                                   const Progress& progress) {
  const fs::path top = absolute_path(directory);
  const fs::path database = top / "compile_commands.json";
  BuildContents contents;
  if (const auto settings = read_module_settings(top)) {
    contents = read_module_build(*settings, variant, progress);
  } else if (const auto objects = is_file(database) ? listed_objects(database, top) : std::vector<fs::path>();
             !objects.empty()) {
    add_objects(objects, contents, progress);
    drop_unbuilt_configurations(contents, top);
    add_link_records(contents, top);
  } else {
    contents = read_unlisted_build(top, progress);
  }
  drop_stale_links(contents.records, top);
  return contents;
}

} // namespace kb
