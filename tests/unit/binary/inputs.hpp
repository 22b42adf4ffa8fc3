#pragma once

#include "binary/reader.hpp"

#include <elf.h>

#include <string>
#include <vector>

// Inputs for the reader's tests: real samples, and small files made to order.

namespace kb::test {

/// A file of tests/data/binaries.
std::string sample(const std::string& name);
/// The cubin inside NAME.fatbin there.
std::string sample_cubin(const std::string& name);

std::vector<DeviceImage> parse(std::string_view bytes, const ReadOptions& options = {});
/// The text of the reader's error; empty if there is none.
std::string refusal(std::string_view bytes);
Kernel find_kernel(std::string_view bytes, std::string_view symbol);

template <class... Values>
std::string pack(const Values&... values) {
  return (std::string() + ... + std::string(reinterpret_cast<const char*>(&values), sizeof values));
}

template <class Value>
std::string patched(std::string bytes, std::size_t offset, Value value) {
  return bytes.replace(offset, sizeof value, pack(value));
}

struct SectionSpec {
  std::string name;
  std::string bytes;
  Elf64_Word type = SHT_PROGBITS;
  Elf64_Word info = 0;
  Elf64_Word link = 0;
};

/// The sections are numbered from one. For EM_CUDA the header is that of CUDA 12.9 for sm_80.
std::string make_elf(std::vector<SectionSpec> sections, Elf64_Half type, Elf64_Half machine = EM_X86_64);

struct FunctionSpec {
  std::string name;
  bool is_kernel = false;
  std::string code = std::string(16, '\0');
  std::string attributes;
  std::uint32_t frame = 0;
};

/// The functions' symbols and sections of code are both numbered from one.
std::string make_cubin(const std::vector<FunctionSpec>& functions, std::vector<SectionSpec> extra = {});
std::string make_attribute(std::uint8_t code, const std::string& payload);

/// An uncompressed fatbin entry; `kind` is 1 for PTX, 2 for a cubin and 8 for LTO IR.
std::string make_entry(std::uint16_t kind, std::uint32_t arch, const std::string& payload);
std::string make_fatbin(const std::string& entries);
/// A member of an archive; a thin archive leaves the contents out.
std::string make_member(const std::string& name, const std::string& bytes, bool thin = false);

} // namespace kb::test
