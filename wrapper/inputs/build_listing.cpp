#include "inputs/build_listing.hpp"

#include "compiler/options_file.hpp"
#include "store/measurements_json.hpp"
#include "store/module_state.hpp"
#include "store/record.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

bool was_built(const fs::path& object) {
  return is_file(object) || is_file(record_path(object));
}

void list_module_targets(const ModuleSettings& settings, const std::optional<std::string>& only,
                         BuildListing& listing) {
  listing.budget = settings.budget;
  const bool several = settings.variants.size() > 1;
  for (const std::string& variant : settings.variants) {
    std::set<fs::path> cuda;
    std::set<fs::path> all;
    for (const ModuleTarget& target : read_module_targets(settings, variant)) {
      cuda.insert(target.objects.begin(), target.objects.end());
      for (const auto* paths : {&target.objects, &target.other_objects, &target.links}) {
        all.insert(paths->begin(), paths->end());
      }
    }
    listing.gated.insert(all.begin(), all.end());
    if (several && only && variant != *only) {
      listing.other_configuration.merge(all);
    } else if (!several || std::ranges::any_of(cuda, was_built)) {
      listing.expected.merge(cuda); // Of several configurations, one that was never built is not missed.
    }
  }
}

/// In a database's `command`, only the double quote and the backslash are special. Meson and Ninja copy a
/// shell's line, though: there whole words are in single quotes, and `&&` joins commands.
Argv command_of(JsonValue entry) {
  const std::string_view text = entry["command"].text();
  Argv words = split_options(text, contains(text, " '") || text.starts_with('\''));
  if (entry.has("arguments")) {
    words.clear();
    entry["arguments"].for_each([&](JsonValue word) { words.emplace_back(word.text()); });
  }
  return words;
}

void list_entry(JsonValue entry, const fs::path& directory, BuildListing& listing) {
  const Argv words = command_of(entry);
  const fs::path place = directory / entry["directory"].text();
  Launch launch = words.empty() ? Launch() : split_launch(words);
  std::error_code ignored;
  // A copied build directory's database speaks of the original.
  if (launch.tool == Tool::other ||
      !is_inside(fs::weakly_canonical(place, ignored), fs::canonical(directory))) {
    return;
  }
  launch.arguments.erase(std::ranges::find(launch.arguments, "&&"), launch.arguments.end());
  // The same name as the walk gives it, though the database may have gone through a link.
  const fs::path here = directory / fs::relative(place, directory);
  const Invocation invocation = parse_invocation(std::move(launch), here);
  if (!invocation.device_links && !invocation.may_be_host_only) {
    for (const Output& output : invocation.outputs) {
      listing.expected.insert(output.path);
    }
  }
}

void list_database(const fs::path& database, BuildListing& listing) {
  const JsonDocument document(read_file(database, k_max_json_bytes), display_path(database));
  try {
    document.root().for_each([&](JsonValue entry) { list_entry(entry, database.parent_path(), listing); });
  } catch (const Error& error) {
    throw Error("{}: {}; have the build write this compilation database again, or delete it",
                display_path(database), error.what());
  }
}

/// Ninja Multi-Config lists every configuration, each in a folder of its name.
void drop_unbuilt_configurations(const fs::path& directory, std::set<fs::path>& expected) {
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string stem = entry.path().stem();
    std::string_view name = stem;
    if (entry.path().extension() != ".ninja" || !consume(name, "build-")) {
      continue;
    }
    const std::string folder = sprint("/{}/", name);
    const auto is_in_it = [&](const fs::path& object) {
      return contains(object.lexically_relative(directory).native(), folder);
    };
    if (std::ranges::none_of(expected,
                             [&](const fs::path& object) { return is_in_it(object) && was_built(object); })) {
      std::erase_if(expected, is_in_it);
    }
  }
}

} // namespace

BuildListing read_build_listing(const fs::path& directory, const std::optional<std::string>& variant) {
  BuildListing listing{.keeps_sources =
                           is_file(directory / "CMakeCache.txt") || is_folder(directory / "meson-private")};
  const fs::path database = directory / "compile_commands.json";
  if (const auto settings = read_module_settings(directory)) {
    list_module_targets(*settings, variant, listing);
  } else if (is_file(database)) {
    list_database(database, listing);
    drop_unbuilt_configurations(directory, listing.expected);
  }
  return listing;
}

} // namespace kb
