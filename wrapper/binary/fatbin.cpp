#include "binary/fatbin.hpp"

#include "binary/bytes.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

// NVIDIA does not document the format. These layouts are those that CUDA 12.0 to 13.2 write.

namespace kb::binary {

namespace {

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size; ///< Names and options may follow these fields.
  std::uint64_t padded_size;
  std::uint32_t compressed_size;
  std::uint32_t unused_1[2];
  std::uint32_t arch;
  std::uint32_t unused_2[2];
  std::uint64_t flags;
  std::uint64_t unused_3;
  std::uint64_t decompressed_size;
};
static_assert(sizeof(ContainerHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr std::uint64_t k_flag_lz4 = 0x2000;
constexpr std::uint64_t k_flag_zstd = 0x8000;
constexpr std::uint64_t k_flag_arch_specific = 0x100000;
constexpr std::uint64_t k_flag_family_specific = 0x200000;

DeviceImage::Kind image_kind(const EntryHeader& header) {
  switch (header.kind) {
  case 1:
  case 64: // What -dlink -reloc-ptx keeps of its inputs.
    return DeviceImage::Kind::ptx;
  case 2:
    return DeviceImage::Kind::cubin;
  case 8:
    return DeviceImage::Kind::lto;
  default:
    return DeviceImage::Kind::unreadable;
  }
}

FatbinEntry make_entry(const EntryHeader& header, std::string_view payload) {
  const DeviceImage::Kind kind = image_kind(header);
  if (kind == DeviceImage::Kind::unreadable) { // Its other fields may mean anything.
    return {.kind = kind, .kind_number = header.kind, .payload = payload};
  }
  if (header.arch < 10 || header.arch > 999) {
    throw damaged("a fatbin entry has no valid architecture");
  }
  FatbinEntry entry{
      .kind = kind, .kind_number = header.kind, .arch = {static_cast<int>(header.arch)}, .payload = payload};
  entry.size = payload.size();
  if ((header.flags & (k_flag_arch_specific | k_flag_family_specific)) != 0) {
    entry.arch.suffix = (header.flags & k_flag_arch_specific) != 0 ? 'a' : 'f';
  }
  if ((header.flags & (k_flag_lz4 | k_flag_zstd)) != 0) {
    entry.packing =
        (header.flags & k_flag_zstd) != 0 ? FatbinEntry::Packing::zstd : FatbinEntry::Packing::lz4;
    entry.payload = slice(payload, 0, header.compressed_size, "a compressed image");
    entry.size = header.decompressed_size;
    if (std::max<std::uint64_t>(entry.size, entry.payload.size()) > k_max_image_size) {
      throw Error(
          "an image decompresses to {} MiB and the limit is {} MiB; if the file is not damaged, split "
          "the module or build it with --no-compress",
          entry.size / k_mib, k_max_image_size / k_mib);
    }
  }
  return entry;
}

} // namespace

std::string image_arch(DeviceImage::Kind kind, Arch arch) {
  const std::string_view prefix = kind == DeviceImage::Kind::cubin ? "sm"
                                  : kind == DeviceImage::Kind::ptx ? "compute"
                                                                   : "lto";
  return sprint("{}_{}{}", prefix, arch.number, std::string_view(&arch.suffix, arch.suffix == 0 ? 0 : 1));
}

bool is_fatbin(std::string_view bytes) {
  return bytes.starts_with("\x50\xed\x55\xba");
}

std::vector<FatbinEntry> take_container(std::string_view& bytes) {
  const auto container = load<ContainerHeader>(bytes, 0, "a fatbin's header");
  if (!is_fatbin(bytes) || container.header_size < sizeof container) {
    throw damaged("a fatbin's header is invalid");
  }
  if (container.version != 1) {
    throw unknown_format(sprint("fatbin version {}", container.version));
  }
  take(bytes, container.header_size, "a fatbin's header");
  std::string_view rest = take(bytes, container.entries_size, "a fatbin");
  bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));

  std::vector<FatbinEntry> entries;
  while (!rest.empty()) {
    const auto header = load<EntryHeader>(rest, 0, "a fatbin entry");
    if (header.header_size < sizeof header) {
      throw damaged("a fatbin entry's header is invalid");
    }
    take(rest, header.header_size, "a fatbin entry");
    const std::string_view payload = take(rest, header.padded_size, "a fatbin entry");
    entries.push_back(make_entry(header, payload));
  }
  return entries;
}

Unpacker::Unpacker() : m_zstd(nullptr, ZSTD_freeDCtx), m_buffer(nullptr, std::free) {}

// The memory is not cleared, so a size that the data does not bear out costs address space only.
char* Unpacker::reserve(std::size_t size) {
  if (!m_buffer || size > m_capacity) {
    m_buffer.reset();
    m_capacity = std::bit_ceil(size);
    m_buffer.reset(static_cast<char*>(std::malloc(m_capacity)));
  }
  if (!m_buffer) {
    throw Error("an image needs {} MiB to decompress, which is not available; allow more memory",
                size / k_mib);
  }
  return m_buffer.get();
}

std::string_view Unpacker::unpack(const FatbinEntry& entry) {
  if (entry.packing == FatbinEntry::Packing::none) {
    return entry.payload;
  }
  char* buffer = reserve(entry.size);
  const std::string_view packed = entry.payload;
  bool complete = false;
  if (entry.packing == FatbinEntry::Packing::lz4) {
    const int size = static_cast<int>(entry.size);
    complete = LZ4_decompress_safe(packed.data(), buffer, static_cast<int>(packed.size()), size) == size;
  } else {
    if (!m_zstd) {
      m_zstd.reset(ZSTD_createDCtx());
    }
    complete = m_zstd && ZSTD_decompressDCtx(m_zstd.get(), buffer, entry.size, packed.data(),
                                             packed.size()) == entry.size;
  }
  if (!complete) {
    throw damaged("an image does not decompress");
  }
  return {buffer, entry.size};
}

} // namespace kb::binary
