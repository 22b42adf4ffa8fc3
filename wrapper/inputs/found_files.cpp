#include "inputs/found_files.hpp"

#include "binary/cubin.hpp"
#include "binary/cupy.hpp"
#include "binary/fatbin.hpp"
#include "binary/ptx.hpp"
#include "compiler/measure.hpp"
#include "inputs/ptx_estimates.hpp"
#include "inputs/stable_path.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

struct FileContents {
  std::string source;
  std::string cache_key;
  bool is_cupy_entry = false;
  std::vector<Record> records;
  std::vector<PtxModule> ptx;
};

bool has_ending(const fs::path& name, std::initializer_list<std::string_view> endings) {
  return std::ranges::count(endings, lowercase(name.extension().native())) > 0;
}

bool is_intermediate_code(const fs::path& name) {
  return has_ending(name, {".ltoir", ".optixir"});
}

/// As opposed to a host file, which seldom has any.
bool is_all_device_code(const fs::path& name, std::string_view head) {
  return has_ending(name, {".cubin", ".fatbin", ".ptx"}) || binary::is_cubin(head) ||
         binary::is_fatbin(head) || binary::is_cupy_entry(head) || binary::is_ptx(head);
}

void identify_file(const FoundFile& file, std::string_view bytes, FileContents& contents) {
  contents.is_cupy_entry = binary::is_cupy_entry(bytes);
  if (contents.is_cupy_entry) {
    contents.cache_key =
        sprint("{} {}", file.path.filename().native(), bytes.substr(0, binary::k_cupy_hash_size));
    return;
  }
  StablePath stable = stable_path(file.name);
  contents.source = std::move(stable.path);
  contents.cache_key = file.name.empty() ? file.path.native() : stable.marks;
}

/// A host file that we cannot read is a gap if it seems to have device code. Damaged device code is an Error.
std::vector<DeviceImage> images_in(const FoundFile& file, std::string_view bytes, const ReadOptions& how) {
  if (is_intermediate_code(file.path)) {
    return {{.kind = DeviceImage::Kind::unreadable,
             .problem = "it is intermediate code, which has no figures until it is linked"}};
  }
  try {
    return read_mapped_binary(bytes, file.label, how);
  } catch (const Error& error) {
    if (file.name.empty() || is_all_device_code(file.path, bytes)) {
      throw;
    }
    if (!contains(bytes, "nv_fatbin") && !contains(bytes, "nv_relfatbin")) {
      return {};
    }
    return {{.kind = DeviceImage::Kind::unreadable, .problem = error.what()}};
  }
}

FileContents read_found_file(const FoundFile& file, const InputOptions& options, const Progress& progress) {
  const MappedFile mapped(file.path);
  FileContents contents;
  identify_file(file, mapped.bytes(), contents);
  ReadOptions how = read_options_for(options, file.path);
  how.progress = progress;
  how.saved_source = contents.is_cupy_entry ? saved_cupy_source(file.path) : "";
  std::vector<DeviceImage> images = images_in(file, mapped.bytes(), how);
  const std::string& gap_source = contents.source.empty() ? file.label : contents.source;
  contents.ptx = take_ptx_modules(images, file.label, gap_source);
  Record& record = contents.records.emplace_back(Record{.binary = file.path});
  record.measurements = measure_images(std::move(images), gap_source);
  advise_on_ptx(record.measurements.unmeasured);
  for (Kernel& kernel : record.measurements.kernels) {
    kernel.code_file = file.path;
  }
  return contents;
}

void add_ptx_estimates(std::vector<FileContents>& all, const InputOptions& options) {
  std::vector<PtxModule> modules;
  std::vector<FileContents*> owners;
  for (FileContents& contents : all) {
    std::ranges::move(contents.ptx, std::back_inserter(modules));
    owners.resize(modules.size(), &contents);
  }
  std::vector<std::vector<Record>> estimates = estimate_ptx(modules, options);
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    std::ranges::move(estimates[i], std::back_inserter(owners[i]->records));
  }
}

void name_contents(FileContents& contents) {
  std::erase_if(contents.records, [](const Record& record) { return record.measurements == Measurements{}; });
  for (Record& record : contents.records) {
    settle(
        record.measurements); // Once they have a source, the device runtime's kernels look like the user's.
    name_kernels(record.measurements);
    for (Kernel& kernel : record.measurements.kernels) {
      kernel.source = contents.source;
    }
    for (FileAdvisory& remark : record.measurements.advisories) {
      remark.source = contents.source;
    }
  }
}

} // namespace

bool may_hold_device_code(const fs::path& name, std::string_view head) {
  return looks_like_binary(head) || is_all_device_code(name, head) || is_intermediate_code(name);
}

bool read_found_files(const std::vector<FoundFile>& files, const InputOptions& options, RawInputs& inputs) {
  std::vector<FileContents> all(files.size());
  const bool is_alone = files.size() == 1;
  parallel_for(
      files.size(),
      [&](std::size_t i) {
        all[i] = read_found_file(files[i], options, is_alone ? options.progress : Progress());
      },
      is_alone ? Progress() : options.progress);
  add_ptx_estimates(all, options);
  parallel_for_small(all.size(), [&](std::size_t i) { name_contents(all[i]); });
  const std::size_t earlier = inputs.records.size();
  for (std::size_t i = 0; i < files.size(); ++i) {
    inputs.has_cupy_cache = inputs.has_cupy_cache || all[i].is_cupy_entry;
    for (Record& record : all[i].records) {
      inputs.origins.push_back({inputs.records.size(), files[i].label, all[i].cache_key});
      inputs.add(std::move(record));
    }
  }
  return inputs.records.size() > earlier;
}

} // namespace kb
