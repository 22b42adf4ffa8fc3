#include "binary/reader.hpp"

#include "binary/archive.hpp"
#include "binary/content.hpp"
#include "binary/cubin.hpp"
#include "binary/cupy.hpp"
#include "binary/elf_file.hpp"
#include "binary/embedded.hpp"
#include "binary/fatbin.hpp"
#include "binary/host_code.hpp"
#include "binary/ptx.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <set>

// A file is read in two passes. The first walks the headers and lists the images; the second decompresses and
// measures them, in batches spread over the cores.

namespace kb {

namespace {

using namespace binary;

/// The most that all images of a file may decompress to.
constexpr std::uint64_t k_max_total_size = 256 * k_max_image_size;
/// Less work than this is not worth a thread, nor the pages that it touches a system call.
constexpr std::uint64_t k_batch_size = 4 * k_mib;

constexpr std::string_view k_unreadable_data =
    "it keeps device code among its data, in a form that cannot be read";

constexpr std::string_view k_unlinked_data =
    "it keeps relocatable code or LTO IR among its data, which has no figures until it is linked at run time";

/// An image that has been found but not read.
struct Job {
  FatbinEntry entry; ///< For a bare cubin the architecture is zero.
  std::string_view member;
  std::size_t container = 0;
  bool relocatable = false;
  bool beside_cubin = false;
  std::string_view problem; ///< Of unreadable code that is not in a fatbin.
  bool embedded = false;
  bool is_kept = false;            ///< PTX for ReadOptions::keep_ptx.
  std::vector<Arch> cubins_beside; ///< Of kept PTX.
};

/// Calls `work`, and puts the file's name before any error.
template <class Work>
auto naming_errors(std::string_view name, std::string_view member, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw member.empty() ? Error("{}: {}", name, error.what())
                         : Error("{}({}): {}", name, printable(member), error.what());
  }
}

DeviceImage read_image(const Job& job, const ReadOptions& options, Unpacker& unpacker) {
  const FatbinEntry& entry = job.entry;
  DeviceImage image;
  if (entry.kind == DeviceImage::Kind::cubin) {
    image = read_cubin(unpacker.unpack(entry), options);
  } else if (entry.kind == DeviceImage::Kind::unreadable) {
    image.kind = entry.kind;
    image.problem = job.problem.empty()
                        ? unknown_format(sprint("device code of kind {}", entry.kind_number)).what()
                        : job.problem;
  } else {
    image.kind = entry.kind;
    image.arch = image_arch(entry.kind, entry.arch);
    image.relocatable = job.relocatable || entry.kind == DeviceImage::Kind::lto;
    if (entry.kind == DeviceImage::Kind::ptx && (job.is_kept || !job.beside_cubin)) {
      const std::string_view text = unpacker.unpack(entry);
      image.may_have_kernels = contains(text, ".entry");
      if (job.is_kept && image.may_have_kernels) {
        image.ptx_file = options.keep_ptx(plain_ptx(text));
        image.cubins_beside = job.cubins_beside;
      }
    }
  }
  return image;
}

/// What a file keeps as data need not be for us to read, so a fault in it does not condemn the file.
DeviceImage read_embedded_image(const Job& job, const ReadOptions& options, Unpacker& unpacker) {
  try {
    DeviceImage image = read_image(job, options, unpacker);
    if (image.relocatable) {
      return {.kind = DeviceImage::Kind::unreadable, .problem = std::string(k_unlinked_data)};
    }
    return image;
  } catch (const Error&) {
    return {.kind = DeviceImage::Kind::unreadable, .problem = std::string(k_unreadable_data)};
  }
}

DeviceImage run_job(const Job& job, const ReadOptions& options, Unpacker& unpacker) {
  DeviceImage image = (job.embedded ? read_embedded_image : read_image)(job, options, unpacker);
  image.member = job.member;
  image.container = job.container;
  image.is_data = job.embedded;
  return image;
}

class FileReader {
public:
  /// `mapped` says that all bytes are those of a read-only mapping, whose pages may be dropped after use.
  FileReader(std::string_view name, const ReadOptions& options, bool mapped)
      : m_name(name), m_options(options), m_mapped(mapped) {}

  void add_file(std::string_view bytes) {
    bytes = naming_errors(m_name, "", [&] { return without_cupy_header(bytes); });
    if (!is_archive(bytes)) {
      naming_errors(m_name, "", [&] { is_ptx(bytes) ? add_ptx(bytes, "") : add_object(bytes, ""); });
      return;
    }
    if (is_thin_archive(bytes)) {
      throw Error("{}: a thin archive only names its members; give its path rather than its contents",
                  m_name);
    }
    for (const Member& member : naming_errors(m_name, "", [&] { return members_of(bytes); })) {
      add_member(member);
    }
  }

  void add_member(const Member& member) {
    naming_errors(m_name, member.name, [&] {
      const Content content = content_of({}, member.bytes.substr(0, k_head_size));
      if (is_elf(member.bytes) || is_fatbin(member.bytes)) {
        add_object(member.bytes, member.name);
      } else if (content == Content::ptx) {
        add_ptx(member.bytes, member.name);
      } else if (content != Content::other && content != Content::suspect) {
        throw Error(
            "it may hold device code, but is no object; take it out with `ar x`, and give it by itself");
      } else if (mentions_fatbin(member.bytes)) {
        throw Error("it has device code but is not an ELF object; give the linked file instead");
      }
    });
  }

  std::vector<DeviceImage> read() const {
    const std::vector<std::size_t> starts = batch_starts();
    std::vector<DeviceImage> images(m_jobs.size());
    const auto read_batch = [&](std::size_t batch) {
      Unpacker unpacker;
      std::string_view touched;
      for (std::size_t index = starts[batch]; index < starts[batch + 1]; ++index) {
        const Job& job = m_jobs[index];
        images[index] = naming_errors(m_name, job.member, [&] { return run_job(job, m_options, unpacker); });
        touch(touched, job.entry.payload);
      }
      if (starts.size() > 2) {
        release(touched);
      }
    };
    parallel_for(starts.size() - 1, read_batch, m_options.progress);
    std::erase_if(images, [&](const DeviceImage& image) {
      return image.ptx_file.empty() && !is_wanted(image.kind, parse_arch(image.arch).value_or(Arch()));
    });
    return images;
  }

private:
  bool is_wanted(DeviceImage::Kind kind, Arch arch) const {
    return m_options.arch == 0 || arch.number == m_options.arch || kind == DeviceImage::Kind::unreadable;
  }

  void add_ptx(std::string_view text, std::string_view member) {
    add_container(
        {{.kind = DeviceImage::Kind::ptx, .arch = ptx_target(text), .payload = text, .size = text.size()}},
        {.member = member});
  }

  void add_object(std::string_view bytes, std::string_view member) {
    for (const auto& [code, relocatable, problem] : find_device_code(bytes)) {
      add_code(code, {.member = member, .relocatable = relocatable, .problem = problem});
    }
    if (m_options.with_embedded) {
      add_embedded_code(bytes, member);
    }
  }

  void add_embedded_code(std::string_view bytes, std::string_view member) {
    std::string_view searched;
    m_touched = {};
    for (const auto code : find_embedded_code(bytes, [&](std::string_view part) { touch(searched, part); })) {
      try {
        add_code(code, {.member = member, .embedded = true});
      } catch (const Error&) {
        add_code({}, {.member = member, .problem = k_unreadable_data});
      }
    }
  }

  /// `place` says all of a job but its image and its container.
  void add_code(std::string_view code, Job place) {
    if (!place.problem.empty() || is_cubin(code)) {
      const auto kind = place.problem.empty() ? DeviceImage::Kind::cubin : DeviceImage::Kind::unreadable;
      place.entry = {.kind = kind, .payload = code, .size = code.size()};
      place.container = m_containers++;
      m_jobs.push_back(std::move(place));
      return;
    }
    while (!code.empty()) {
      add_container(take_container(code), place);
    }
  }

  void add_container(const std::vector<FatbinEntry>& entries, const Job& place) {
    std::vector<Arch> cubins;
    for (const FatbinEntry& entry : entries) {
      if (entry.kind == DeviceImage::Kind::cubin && std::ranges::count(cubins, entry.arch) == 0) {
        cubins.push_back(entry.arch);
      }
    }
    for (const FatbinEntry& entry : entries) {
      touch(m_touched, entry.payload);
      // PTX beside a cubin of its own architecture is only a fallback for newer GPUs.
      const bool is_kept = m_options.keep_ptx && entry.kind == DeviceImage::Kind::ptx && !place.relocatable &&
                           std::ranges::count(cubins, entry.arch.number, &Arch::number) == 0;
      if (is_kept || is_wanted(entry.kind, entry.arch)) {
        Job& job = m_jobs.emplace_back(place);
        job.entry = entry;
        job.container = m_containers;
        job.beside_cubin = !cubins.empty();
        job.is_kept = is_kept;
        job.cubins_beside = is_kept ? cubins : std::vector<Arch>();
        m_total_size += entry.size;
      }
    }
    ++m_containers;
    if (m_total_size > k_max_total_size) {
      throw Error("its images decompress to over {} GiB, the limit; if it is not damaged, read one "
                  "architecture at a time",
                  k_max_total_size >> 30);
    }
  }

  /// The first job of each batch, then the number of jobs.
  std::vector<std::size_t> batch_starts() const {
    std::vector<std::size_t> starts;
    std::uint64_t size = k_batch_size;
    for (std::size_t index = 0; index < m_jobs.size(); ++index) {
      if (size >= k_batch_size) {
        starts.push_back(index);
        size = 0;
      }
      const Job& job = m_jobs[index];
      size += job.entry.kind == DeviceImage::Kind::cubin || !job.beside_cubin ? job.entry.size : 0;
    }
    starts.push_back(m_jobs.size());
    return starts;
  }

  /// Extends `touched` to the end of `bytes`, and releases it once it is large.
  void touch(std::string_view& touched, std::string_view bytes) const {
    if (bytes.empty()) {
      return;
    }
    const char* start = touched.empty() ? bytes.data() : std::min(touched.data(), bytes.data());
    touched = std::string_view(start, bytes.data() + bytes.size());
    if (touched.size() >= k_batch_size) {
      release(std::exchange(touched, {}));
    }
  }

  /// Mapped pages count as the process's memory until they are dropped. They are read again if needed.
  void release(std::string_view bytes) const {
    if (m_mapped && !bytes.empty()) {
      const std::size_t lead = reinterpret_cast<std::uintptr_t>(bytes.data()) % sysconf(_SC_PAGESIZE);
      madvise(const_cast<char*>(bytes.data() - lead), lead + bytes.size(), MADV_DONTNEED);
    }
  }

  std::string_view m_name;
  const ReadOptions& m_options;
  bool m_mapped;
  std::vector<Job> m_jobs;
  std::size_t m_containers = 0;
  std::uint64_t m_total_size = 0;
  std::string_view m_touched;
};

/// Each member is a file of its own, so they are read one after another.
class ThinArchiveReader {
public:
  ThinArchiveReader(const fs::path& path, std::string name, const ReadOptions& options)
      : m_path(path), m_name(std::move(name)), m_options(options) {}

  std::vector<DeviceImage> read() {
    const MappedFile archive(m_path);
    add_members(archive.bytes(), "", 1);
    return std::move(m_images);
  }

private:
  static constexpr int k_max_nesting = 16;

  /// `folder` is that of the archive, from the folder of the outermost one.
  void add_members(std::string_view archive, const fs::path& folder, int depth) {
    if (depth > k_max_nesting) {
      throw Error("{}: its thin archives are nested over {} deep; make one archive of their members", m_name,
                  k_max_nesting);
    }
    for (const Member& member : naming_errors(m_name, "", [&] { return members_of(archive); })) {
      add_member(folder / member.name, depth);
    }
  }

  void add_member(const fs::path& member, int depth) {
    const fs::path path = m_path.parent_path() / member;
    const MappedFile file = naming_errors(m_name, "", [&] { return MappedFile(path); });
    FileReader reader(m_name, m_options, true);
    std::error_code unresolved;
    if (!is_archive(file.bytes())) {
      reader.add_member({member.native(), file.bytes()});
    } else if (!m_archives.insert(fs::canonical(path, unresolved)).second) {
      return; // GNU ar lists an archive within a thin one once for each of its members.
    } else if (is_thin_archive(file.bytes())) {
      add_members(file.bytes(), member.parent_path(), depth + 1);
    } else {
      reader.add_file(file.bytes());
    }
    const std::size_t first_container = m_images.empty() ? 0 : m_images.back().container + 1;
    for (DeviceImage& image : reader.read()) {
      image.container += first_container;
      m_images.push_back(std::move(image));
    }
  }

  const fs::path& m_path;
  std::string m_name;
  const ReadOptions& m_options;
  std::set<fs::path> m_archives;
  std::vector<DeviceImage> m_images;
};

} // namespace

bool looks_like_binary(std::string_view head) {
  return is_elf(head) || is_archive(head) || is_fatbin(head);
}

std::vector<DeviceImage> parse_binary(std::string_view bytes, std::string_view name,
                                      const ReadOptions& options) {
  FileReader reader(name, options, false);
  reader.add_file(bytes);
  return reader.read();
}

std::vector<DeviceImage> read_binary(const fs::path& path, const ReadOptions& options, std::string name) {
  name = name.empty() ? display_path(path) : name;
  const MappedFile file(path);
  if (is_thin_archive(file.bytes())) {
    return ThinArchiveReader(path, name, options).read();
  }
  ReadOptions how = options;
  // CuPy keeps a copy of the source beside a file of its cache, if it is asked to.
  if (const fs::path source = absolute_path(path).concat(".cu");
      is_cupy_entry(file.bytes()) && is_file(source)) {
    how.saved_source = source;
  }
  FileReader reader(name, how, true);
  reader.add_file(file.bytes());
  return reader.read();
}

} // namespace kb
