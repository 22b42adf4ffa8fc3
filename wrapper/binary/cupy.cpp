#include "binary/cupy.hpp"

#include "binary/elf_file.hpp"
#include "binary/fatbin.hpp"
#include "binary/ptx.hpp"

namespace kb::binary {

namespace {

constexpr std::string_view k_cupy_names_magic{"\x93"
                                              "CUPYNE\0",
                                              8};

std::uint32_t take_cupy_count(std::string_view& bytes) {
  constexpr std::string_view what = "CuPy's list of names";
  return load<std::uint32_t>(take(bytes, sizeof(std::uint32_t), what), 0, what);
}

} // namespace

bool is_cupy_entry(std::string_view head) {
  if (head.substr(0, k_cupy_hash_size + 1).find_first_not_of("0123456789abcdef") != k_cupy_hash_size) {
    return false;
  }
  head.remove_prefix(k_cupy_hash_size);
  return is_elf(head) || is_fatbin(head) || head.starts_with(k_cupy_names_magic) || is_ptx(head);
}

std::string_view without_cupy_header(std::string_view file) {
  if (!is_cupy_entry(file)) {
    return file;
  }
  file.remove_prefix(k_cupy_hash_size);
  if (consume(file, k_cupy_names_magic)) {
    for (std::uint32_t names = take_cupy_count(file); names > 0; --names) {
      const std::uint32_t length = take_cupy_count(file);
      take(file, length, "CuPy's list of names");
    }
  }
  return file;
}

} // namespace kb::binary
