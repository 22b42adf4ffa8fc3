#pragma once

#include "model/arch.hpp"
#include "model/kernel.hpp"
#include "sass/function.hpp"
#include "sys/file.hpp"
#include "sys/parallel.hpp"

namespace kb {

/// One piece of device code in a binary: a cubin, or PTX or LTO IR that ptxas has yet to compile.
struct DeviceImage {
  enum class Kind : std::uint8_t {
    cubin,
    ptx,
    lto,
    unreadable, ///< There is device code, in a form that we cannot read; `problem` says which.
  };

  Kind kind = Kind::cubin;
  std::string arch;             ///< "sm_90a" for a cubin, else "compute_90" or "lto_90".
  std::string problem;          ///< Why it is unreadable, and the remedy. Its `arch` may be empty.
  std::string toolkit;          ///< "13.0", if the image says.
  std::string member;           ///< The archive member that holds it, if any.
  std::size_t container = 0;    ///< Which fatbin of the file holds it; there is one per source file or link.
  bool relocatable = false;     ///< Meant for a device link.
  bool is_data = false;         ///< A host file keeps it among its ordinary data.
  bool may_have_kernels = true; ///< False for PTX that is known to define no kernel.
  fs::path ptx_file;            ///< What ReadOptions::keep_ptx returned.
  std::vector<Arch> cubins_beside; ///< With `ptx_file`: the machine code in its fatbin.
  /// A cubin's kernels and the functions that it compiled on their own. `name`, `source` and `variant` are
  /// left empty, and file names are as the line table has them.
  std::vector<Kernel> kernels;
  /// With ReadOptions::keep_code: places in `kernels`, each with its code.
  std::vector<std::pair<std::size_t, sass::Code>> code;
};

struct ReadOptions {
  int arch = 0; ///< If not zero, images for other architectures are skipped without being decompressed.
  Progress progress;

  /// Machine code is decoded only for this hook or for `keep_code`. It is called once for each entry of
  /// DeviceImage::kernels, on several threads at once, and may add to the kernel. The code ends with the
  /// call.
  std::function<void(Kernel&, const sass::Code&)> on_code;
  bool keep_code = false;
  /// If set, only the kernels that it accepts are decoded. It too is called on several threads.
  std::function<bool(const Kernel&)> wants_code;

  /// If set, it is given the text of all PTX that has kernels, needs no link, and has no cubin of its own
  /// architecture beside it, whatever `arch` says. It is called on several threads.
  std::function<fs::path(std::string_view)> keep_ptx;
  bool with_embedded = true; ///< Search a host file's ordinary data for fatbins and cubins too.
  fs::path saved_source;     ///< Stands in for a source of the same file name in the line tables.
};

/// Whether a file that starts with `head` is an ELF file, an archive or a fatbin.
bool looks_like_binary(std::string_view head);

/// The device code in an object, archive, shared library, executable, cubin, fatbin, PTX text or file of
/// CuPy's cache, in file order. A host file without any gives an empty list; a damaged or unknown one is an
/// Error that starts with `name`.
std::vector<DeviceImage> parse_binary(std::string_view bytes, std::string_view name,
                                      const ReadOptions& options);
/// The same for a file, which may be a thin archive too. `name` is its path, unless it is given.
std::vector<DeviceImage> read_binary(const fs::path& path, const ReadOptions& options = {},
                                     std::string name = "");

} // namespace kb
