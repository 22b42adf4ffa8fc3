#include "inputs/found_files.hpp"

#include "binary/cupy.hpp"
#include "compiler/measure.hpp"
#include "inputs/ptx_estimates.hpp"
#include "inputs/stable_path.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"

#include <algorithm>

namespace kb {

namespace {

struct FileContents {
  std::string source;
  std::string cache_key;
  std::vector<Record> records;
  std::vector<PtxModule> ptx;
};

void identify_file(const FoundFile& file, FileContents& contents) {
  if (file.content == Content::cupy_entry) {
    contents.cache_key =
        sprint("{} {}", file.path.filename().native(), read_head(file.path, binary::k_cupy_hash_size));
    return;
  }
  StablePath stable = stable_path(file.name);
  contents.source = std::move(stable.path);
  contents.cache_key = file.name.empty() ? file.path.native() : stable.marks;
}

/// As opposed to a host file, which seldom has any.
bool is_all_device_code(const FoundFile& file) {
  return file.content == Content::device_binary || file.content == Content::cupy_entry ||
         file.content == Content::ptx || file.name.extension() == ".cubin" ||
         file.name.extension() == ".fatbin";
}

/// Damaged device code is an Error. Any other file of a folder that we cannot read is a gap.
std::vector<DeviceImage> images_or_gap(const FoundFile& file, const ReadOptions& how) {
  try {
    return images_in(file, how);
  } catch (const Error& error) {
    if (is_all_device_code(file)) {
      throw;
    }
    return {{.kind = DeviceImage::Kind::unreadable, .problem = file.problem_in(error)}};
  }
}

FileContents read_found_file(const FoundFile& file, const InputOptions& options, const Progress& progress) {
  FileContents contents;
  identify_file(file, contents);
  ReadOptions how = read_options_for(options, file.path);
  how.progress = progress;
  std::vector<DeviceImage> images = images_or_gap(file, how);
  const std::string gap_source = contents.source.empty() ? file.label() : contents.source;
  contents.ptx = take_ptx_modules(images, file.label(), gap_source);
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

std::string FoundFile::problem_in(const Error& error) const {
  std::string_view problem = error.what();
  consume(problem, label() + ": ");
  return std::string(problem);
}

std::vector<DeviceImage> images_in(const FoundFile& file, const ReadOptions& how) {
  if (file.content != Content::suspect) {
    return read_binary(file.path, how, file.label());
  }
  if (const std::string why = why_unreadable(file.path, MappedFile(file.path).bytes()); !why.empty()) {
    throw Error("{}: {}", file.label(), why);
  }
  return {};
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
    inputs.has_cupy_cache = inputs.has_cupy_cache || files[i].content == Content::cupy_entry;
    for (Record& record : all[i].records) {
      inputs.origins.push_back({inputs.records.size(), files[i].place, all[i].cache_key});
      inputs.add(std::move(record));
    }
  }
  return inputs.records.size() > earlier;
}

} // namespace kb
