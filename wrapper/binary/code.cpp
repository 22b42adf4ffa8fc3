#include "binary/code.hpp"

#include "model/arch.hpp"

#include <algorithm>

namespace kb {

namespace {

ReadOptions options_for(const CodeQuery& query) {
  const Arch arch = parse_arch(query.arch).value_or(Arch());
  ReadOptions options{.arch = arch.number, .keep_code = true};
  options.wants_code = [&query, arch](const Kernel& kernel) {
    const bool by_number = arch.number != 0 && arch.suffix == 0;
    const bool arch_matches = query.arch.empty() || by_number || kernel.arch == query.arch;
    return arch_matches && (query.symbol.empty() || kernel.symbol == query.symbol);
  };
  return options;
}

std::vector<KernelCode> take_code(std::vector<DeviceImage> images) {
  std::vector<KernelCode> all;
  for (DeviceImage& image : images) {
    for (auto& [kernel, code] : image.code) {
      all.push_back({std::move(image.kernels[kernel]), std::move(code)});
    }
  }
  return all;
}

} // namespace

std::vector<KernelCode> read_code(const fs::path& path, const CodeQuery& query) {
  return take_code(read_binary(path, options_for(query)));
}

std::vector<KernelCode> parse_code(std::string_view bytes, std::string_view name, const CodeQuery& query) {
  return take_code(parse_binary(bytes, name, options_for(query)));
}

} // namespace kb
