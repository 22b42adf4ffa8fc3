#include "explain/code_files.hpp"

#include "binary/reader.hpp"

#include <algorithm>

namespace kb {

namespace {

/// A binary that was named as an input may still have its record beside it.
CodeFile given_binary(const fs::path& path, const Kernel& kernel) {
  const std::optional<Record> record = current_record(path);
  if (!record || record->is_link || record->sources.size() != 1) {
    return {path};
  }
  return {.path = path,
          .command = SourceCommand{kernel.source, record->variant, record->sources[0], record->command, path},
          .roots = record->roots,
          .superseded = record->output != path && file_hash(record->output) != record->output_hash};
}

} // namespace

CodeFiles::CodeFiles(const std::vector<std::string>& names, const RawInputs& inputs) {
  for (const Record& record : inputs.records) {
    if (!record.output.empty()) {
      m_outputs.push_back({record.output, record.output_hash, record.roots, record.is_link});
    }
  }
  for (const std::string& name : names) {
    if (is_folder(name)) {
      m_folders.push_back(absolute_path(name));
    } else if (is_file(name) && name.ends_with(k_record_suffix)) {
      m_records.push_back(absolute_path(name));
    } else if (is_file(name) && looks_like_binary(read_head(name, 64))) {
      m_binaries.push_back(absolute_path(name));
    }
  }
}

std::optional<CodeFile> CodeFiles::locate(const RecordedOutput& output) const {
  if (fs::path path = find_output(output.path, output.hash); !path.empty()) {
    return CodeFile{.path = std::move(path), .roots = output.roots};
  }
  std::vector<fs::path> copies;
  copies.reserve(m_records.size());
  for (const fs::path& record : m_records) {
    copies.emplace_back(record.native().substr(0, record.native().size() - k_record_suffix.size()));
  }
  const fs::path name = output.path.filename();
  const auto add_if_named = [&](const fs::path& path) {
    if (path.filename() == name || path.filename() == held_path(name)) {
      copies.push_back(path);
    }
  };
  for (const fs::path& folder : m_folders) {
    walk_files(
        folder, [](const fs::path&) { return true; }, add_if_named);
  }
  const bool superseded = is_file(output.path) || is_file(held_path(output.path));
  for (const fs::path& copy : copies) {
    if (fs::path path = find_output(copy, output.hash); !path.empty()) {
      return CodeFile{.path = std::move(path), .roots = output.roots, .superseded = superseded};
    }
  }
  return std::nullopt;
}

std::vector<CodeFile> CodeFiles::candidates(const KernelBuild& build) const {
  if (!build.kernel->code_file.empty()) {
    return {{.path = build.kernel->code_file}};
  }
  std::vector<CodeFile> files;
  for (const RecordedOutput& output : m_outputs) {
    const bool is_own = build.command != nullptr && output.path == build.command->output;
    const bool may_link_it = build.kernel->linked && output.is_link;
    if (std::optional<CodeFile> file = is_own || may_link_it ? locate(output) : std::nullopt) {
      file->command = is_own ? std::optional(*build.command) : std::nullopt;
      files.insert(is_own ? files.begin() : files.end(), std::move(*file));
    }
  }
  for (const fs::path& path : m_binaries) {
    files.push_back(given_binary(path, *build.kernel));
  }
  return files;
}

} // namespace kb
