#pragma once

#include "binary/reader.hpp"
#include "model/arch.hpp"

#include <memory>

struct ZSTD_DCtx_s;

namespace kb::binary {

/// The most that one image may decompress to.
constexpr std::uint64_t k_max_image_size = 1024 * k_mib;

/// One image of a fatbin, still packed.
struct FatbinEntry {
  enum class Packing : std::uint8_t { none, lz4, zstd };

  DeviceImage::Kind kind = DeviceImage::Kind::cubin;
  std::uint16_t kind_number = 0; ///< As in the file.
  Arch arch;
  Packing packing = Packing::none;
  std::string_view payload;
  std::uint64_t size = 0; ///< Once unpacked.
};

/// As in DeviceImage::arch.
std::string image_arch(DeviceImage::Kind kind, Arch arch);

bool is_fatbin(std::string_view bytes);

/// Drops the first container from `bytes`, with the padding after it, and returns its entries.
std::vector<FatbinEntry> take_container(std::string_view& bytes);

/// Decompresses entries one after another into the same buffer.
class Unpacker {
public:
  Unpacker();

  /// The result is valid until the next call.
  std::string_view unpack(const FatbinEntry& entry);

private:
  char* reserve(std::size_t size);

  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> m_zstd;
  std::unique_ptr<char, void (*)(void*)> m_buffer;
  std::size_t m_capacity = 0;
};

} // namespace kb::binary
