#include "inputs/loose_files.hpp"

#include "inputs/found_files.hpp"
#include "inputs/triton/cache.hpp"
#include "inputs/triton/cache_folder.hpp"
#include "inputs/unpack.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

/// NVRTC's users and other compilers keep the PTX beside what they made of it.
bool is_compiled_beside(const fs::path& file) {
  return file.extension() == ".ptx" && (is_file(fs::path(file).replace_extension(".cubin")) ||
                                        is_file(fs::path(file).replace_extension(".fatbin")));
}

bool is_worth_unpacking(const fs::path& name, std::string_view head) {
  return may_hold_device_code(name, head) || is_named_as_package(name) || may_describe_triton_kernel(name);
}

/// Messages name the archive, not the scratch folder that it was unpacked into.
TritonCache read_unpacked_triton_cache(const fs::path& folder, const std::string& label,
                                       const Progress& progress) {
  try {
    TritonCache cache = read_triton_cache(folder, progress);
    for (Unmeasured& gap : cache.measurements.unmeasured) {
      gap.source = replace_all(gap.source, folder.native(), label);
    }
    return cache;
  } catch (const Error& error) {
    throw Error("{}", replace_all(error.what(), folder.native(), label));
  }
}

/// Gathers the files of a folder and of all archives in it, so that they are read together.
class LooseFiles {
public:
  LooseFiles(const InputOptions& options, RawInputs& inputs)
      : m_options(options), m_inputs(inputs), m_earlier_records(inputs.records.size()) {}

  void add_folder(const fs::path& folder, const PathTest& is_taken) {
    FolderListing listing = list_folder(folder, is_taken);
    m_aside = {.unmeasured = std::move(listing.unreadable), .left_out = std::move(listing.left_out)};
    const auto packages = std::ranges::stable_partition(listing.files, std::not_fn(is_named_as_package));
    for (const fs::path& package : packages) {
      add_outermost_package(package, display_path(package));
    }
    listing.files.erase(packages.begin(), packages.end());
    const fs::path shown = display_path(folder);
    for (const fs::path& file : files_with_code(listing.files)) {
      const fs::path name = file.lexically_relative(folder);
      m_files.push_back({file, printable((shown / name).lexically_normal().native()), name});
    }
  }

  void add_outermost_package(const fs::path& file, const std::string& label) {
    PackageUnpacker unpacker(file);
    add_package(unpacker, file, label, 1);
  }

  bool read() {
    read_found_files(m_files, m_options, m_inputs);
    const bool found_code = m_inputs.records.size() > m_earlier_records;
    if (!m_aside.unmeasured.empty() || (found_code && !m_aside.left_out.empty())) {
      m_inputs.add({std::move(m_aside)});
    }
    return m_inputs.records.size() > m_earlier_records;
  }

private:
  void add_package(PackageUnpacker& unpacker, const fs::path& package, const std::string& label, int depth) {
    const fs::path folder = unpacker.unpack(package, label, depth, is_worth_unpacking, m_options.progress);
    TritonCache cache;
    if (holds_triton_entry(folder)) {
      cache = read_unpacked_triton_cache(folder, label, m_options.progress);
      m_inputs.add({std::move(cache.measurements)});
    }
    if (cache.taken.contains(folder)) {
      return;
    }
    const auto is_taken = [&](const fs::path& path) { return cache.taken.contains(path.native()); };
    for (const fs::path& file : list_folder(folder, is_taken).files) {
      const fs::path name = file.lexically_relative(folder);
      const std::string member = sprint("{}({})", label, printable(name.native()));
      if (is_named_as_package(name)) {
        add_package(unpacker, file, member, depth + 1);
        remove_file(file);
      } else if (!is_compiled_beside(file) && !may_describe_triton_kernel(name)) {
        m_files.push_back({file, member, name});
      }
    }
  }

  std::vector<fs::path> files_with_code(const std::vector<fs::path>& files) {
    enum class Kind : std::uint8_t { other, code, unreadable };
    const auto kind_of = [](const fs::path& file) {
      std::string head;
      try {
        head = read_head(file, 4096);
      } catch (const Error&) {
        return Kind::unreadable;
      }
      return may_hold_device_code(file, head) && !is_compiled_beside(file) ? Kind::code : Kind::other;
    };
    std::vector<Kind> kinds(files.size());
    parallel_for_small(files.size(), [&](std::size_t i) { kinds[i] = kind_of(files[i]); });
    std::vector<fs::path> with_code;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (kinds[i] == Kind::code) {
        with_code.push_back(files[i]);
      } else if (kinds[i] == Kind::unreadable) {
        m_aside.unmeasured.push_back(closed_to_us(files[i]));
      }
    }
    return with_code;
  }

  const InputOptions& m_options;
  RawInputs& m_inputs;
  std::size_t m_earlier_records;
  std::vector<FoundFile> m_files;
  Measurements m_aside; ///< What was not entered, or could not be.
};

} // namespace

bool read_loose_files(const fs::path& folder, const InputOptions& options, RawInputs& inputs,
                      const PathTest& is_taken) {
  LooseFiles files(options, inputs);
  files.add_folder(absolute_path(folder), is_taken);
  return files.read();
}

bool read_package(const fs::path& file, const std::string& label, const InputOptions& options,
                  RawInputs& inputs) {
  LooseFiles files(options, inputs);
  files.add_outermost_package(file, label);
  return files.read();
}

} // namespace kb
