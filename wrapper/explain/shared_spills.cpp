#include "explain/shared_spills.hpp"

#include "binary/archive.hpp"
#include "binary/cubin.hpp"
#include "binary/cupy.hpp"
#include "binary/fatbin.hpp"
#include "binary/host_code.hpp"
#include "binary/spills.hpp"

// Only the marks that ptxas puts on spill instructions tell them from the user's own accesses, and decoded
// code does not carry those.

namespace kb {

namespace {

using SpillMarks = std::optional<std::vector<std::uint64_t>>;

SpillMarks marks_in_cubin(std::string_view bytes, const sass::Function& wanted) {
  if (bytes.find(wanted.name) == std::string_view::npos) {
    return std::nullopt;
  }
  const binary::ElfFile cubin(bytes);
  for (const binary::Function& function : read_functions(cubin, read_toolchain(cubin)).all) {
    if (function.name == wanted.name && function.code == wanted.bytes) {
      return function.spill_marks;
    }
  }
  return std::nullopt;
}

SpillMarks marks_in_device_code(std::string_view bytes, const sass::Code& code) {
  if (binary::is_cubin(bytes)) {
    return marks_in_cubin(bytes, code.functions.front());
  }
  binary::Unpacker unpacker;
  while (!bytes.empty()) {
    for (const binary::FatbinEntry& entry : binary::take_container(bytes)) {
      if (entry.kind != DeviceImage::Kind::cubin || entry.arch.number != code.arch) {
        continue;
      }
      if (SpillMarks marks = marks_in_cubin(unpacker.unpack(entry), code.functions.front())) {
        return marks;
      }
    }
  }
  return std::nullopt;
}

std::vector<std::uint64_t> marks_in_file(std::string_view file, const sass::Code& code) {
  const auto members =
      binary::is_archive(file) ? binary::members_of(file) : std::vector{binary::Member{"", file}};
  for (const binary::Member& member : members) {
    if (!looks_like_binary(member.bytes) || binary::is_archive(member.bytes)) {
      continue;
    }
    for (const binary::DeviceCode& part : binary::find_device_code(member.bytes)) {
      if (SpillMarks marks = marks_in_device_code(part.bytes, code)) {
        return std::move(*marks);
      }
    }
  }
  return {};
}

} // namespace

std::vector<SpillSite> find_shared_spills(std::string_view file, const sass::Code& code) {
  const sass::Function& function = code.functions.front();
  std::vector<SpillSite> sites;
  for (const std::uint64_t offset : marks_in_file(binary::without_cupy_header(file), code)) {
    const auto index = static_cast<sass::Index>(offset / sass::k_instruction_size);
    if (index >= function.instructions.size() ||
        function.instructions[index].category != sass::Category::shared_memory) {
      continue;
    }
    const sass::Instruction& access = function.instructions[index];
    const Location place = function.lines.user_line(index).value_or(Location());
    SpillSite& site = sites.emplace_back(SpillSite{place.file, place.line});
    (access.operation == sass::Operation::store ? site.stores : site.loads) = access.memory.bytes;
    site.in_loop = function.flow.loop_of(index) != sass::k_none;
  }
  return binary::merge_sites(std::move(sites));
}

} // namespace kb
