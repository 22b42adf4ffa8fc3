#pragma once

#include "binary/reader.hpp"

namespace kb {

/// A kernel, or a function that was compiled on its own, with its decoded code.
struct KernelCode {
  Kernel kernel; ///< As in DeviceImage::kernels.
  sass::Code code;
};

/// An empty string matches all.
struct CodeQuery {
  std::string symbol;
  std::string arch; ///< "sm_90a". Without a suffix, it also matches those with one.
};

/// The matching code of a binary, in file order; nothing else is decoded. Errors are as in read_binary.
std::vector<KernelCode> read_code(const fs::path& path, const CodeQuery& query = {});
std::vector<KernelCode> parse_code(std::string_view bytes, std::string_view name,
                                   const CodeQuery& query = {});

} // namespace kb
