#include "store/record.hpp"

#include "store/measurements_json.hpp"
#include "sys/error.hpp"
#include "sys/hash.hpp"

#include <algorithm>
#include <utility>

namespace kb {

namespace {

template <class Strings>
void write_strings(JsonWriter& json, std::string_view key, const Strings& strings) {
  json.key(key).begin_array();
  for (const auto& string : strings) {
    json.text(std::string(string));
  }
  json.end_array();
}

void read_origin(JsonValue origin, Record& record) {
  record.roots = {origin["root"].text(), origin["build"].text()};
  record.budget = origin["budget"].text();
  record.variant = origin["variant"].text();
  record.output = origin["output"].text();
  record.output_hash = origin["output_hash"].text();
  origin["sources"].for_each([&](JsonValue source) { record.sources.emplace_back(source.text()); });
  origin["command"].for_each([&](JsonValue word) { record.command.argv.emplace_back(word.text()); });
  record.command.directory = origin["directory"].text();
  record.command.extra = {std::string(origin["prepend_flags"].text()),
                          std::string(origin["append_flags"].text())};
  record.is_link = origin["link"].flag();
  origin["link_inputs"].for_each([&](JsonValue input) {
    record.link_inputs.push_back({input["output"].text(), std::string(input["hash"].text())});
  });
}

} // namespace

Invocation parse_recorded(const RecordedCommand& command) {
  return command.argv.empty()
             ? Invocation()
             : parse_invocation(split_launch(command.argv), command.directory, command.extra);
}

bool is_special_output(const fs::path& output) {
  std::error_code ignored;
  return is_inside(output, "/proc") || is_inside(output, "/dev/fd") || output.parent_path() == "/dev" ||
         fs::is_other(output, ignored);
}

fs::path record_path(const Output& output) {
  const std::string folder = environment("KERNEL_BUDGET_RECORDS");
  const bool special = is_special_output(output.path);
  if (folder.empty()) {
    return special ? "" : sprint("{}{}", output.path.native(), k_record_suffix);
  }
  const fs::path& key = special && !output.sources.empty() ? output.sources[0] : output.path;
  return absolute_path(folder) /
         sprint("{}-{}{}", key.filename().native(), hash_hex(key.native()), k_record_suffix);
}

std::string record_text(const Record& record) {
  JsonWriter json;
  write_measurements(json.begin_object(), record.measurements);
  json.key("record").begin_object();
  json.key("root")
      .text_or_null(record.roots.project.native())
      .key("build")
      .text_or_null(record.roots.build.native());
  json.key("budget").text_or_null(record.budget.native()).key("variant").text_or_null(record.variant);
  json.key("output").text(record.output.native()).key("output_hash").text_or_null(record.output_hash);
  write_strings(json, "sources", record.sources);
  write_strings(json, "command", record.command.argv);
  json.key("directory").text(record.command.directory.native());
  json.key("prepend_flags")
      .text(record.command.extra.prepend)
      .key("append_flags")
      .text(record.command.extra.append);
  json.key("link").boolean(record.is_link).key("link_inputs").begin_array();
  for (const LinkInput& input : record.link_inputs) {
    json.begin_object().key("output").text(input.output.native()).key("hash").text(input.hash).end_object();
  }
  return json.end_array().end_object().end_object().take();
}

Record parse_record(std::string text, std::string_view name) {
  require_utf8(text, name);
  const JsonDocument document(std::move(text), name);
  try {
    Record record{read_measurements(document.root())};
    read_origin(document.root()["record"], record);
    return record;
  } catch (const Error& error) {
    throw Error("{}: {}", name, error.what());
  }
}

Record read_record(const fs::path& path) {
  return parse_record(read_file(path, k_max_json_bytes), display_path(path));
}

void follow_project(Record& record, const fs::path& output) {
  const Relocation relocation = Relocation::between(record.output, output);
  const auto has_come_along = [&](const std::string& source) {
    return relocation.has_taken(record.roots.locate(source));
  };
  const Measurements& found = record.measurements;
  if (!relocation.has_taken(record.budget) && std::ranges::none_of(found.sources, has_come_along) &&
      std::ranges::none_of(found.kernels, has_come_along, &Kernel::source)) {
    return; // At most the build has moved.
  }
  if (record.roots.project.empty()) { // With no budget, its paths are absolute.
    const Roots absolute = std::exchange(record.roots, {relocation.from, record.roots.build, false});
    rebase(record.measurements, absolute, record.roots, working_tree());
  }
  for (fs::path* path : {&record.roots.project, &record.roots.build, &record.budget, &record.output}) {
    *path = relocation.of(*path);
  }
  for (LinkInput& input : record.link_inputs) {
    input.output = relocation.of(input.output);
  }
  record.relocation = relocation;
}

fs::path output_of_record(const fs::path& path) {
  constexpr std::size_t k_hash_size = 16;
  const std::string_view stem =
      std::string_view(path.native()).substr(0, path.native().size() - k_record_suffix.size());
  // Under KERNEL_BUDGET_RECORDS the name ends in a hash, and only the record itself tells.
  const bool is_apart = stem.size() > k_hash_size &&
                        stem.find_last_not_of("0123456789abcdef") == stem.size() - k_hash_size - 1 &&
                        !is_file(stem);
  return is_apart ? read_record(path).output : fs::path(stem);
}

std::optional<Record> current_record(const fs::path& object) {
  const fs::path path = record_path(object);
  if (!is_file(path)) {
    return std::nullopt;
  }
  Record record = read_record(path);
  const bool describes_it = !is_file(object) || file_hash(object) == record.output_hash;
  return describes_it ? std::optional(std::move(record)) : std::nullopt;
}

fs::path held_path(const fs::path& output) {
  return sprint("{}{}", output.native(), k_held_suffix);
}

fs::path find_output(const fs::path& output, std::string_view hash) {
  for (const fs::path& path : {output, held_path(output)}) {
    if (!hash.empty() && file_hash(path) == hash) {
      return path;
    }
  }
  return {};
}

std::string file_hash(const fs::path& path) {
  return is_file(path) ? hash_hex(MappedFile(path).bytes()) : "";
}

} // namespace kb
