#pragma once

#include "inputs/found_files.hpp"

#include <set>
#include <unordered_map>

namespace kb {

/// The device code in a file of a build, whoever made it.
struct DeviceCode {
  struct Part {
    std::string member; ///< Of an archive; else empty.
    Measurements measurements;
    bool is_data = false; ///< It is all among the ordinary data, so no CUDA compiler made this part.
  };

  std::vector<Part> parts; ///< Only those with kernels, or with code that has no figures.
  std::string problem;     ///< Why it could not be read, though it may have device code.

  bool empty() const { return parts.empty() && problem.empty(); }
  bool is_data() const { return !parts.empty() && std::ranges::all_of(parts, &Part::is_data); }
};

DeviceCode read_device_code(const FoundFile& file);

/// The device code that has been accounted for, so that its copies in libraries and programs are known as
/// such. Linkers and `strip` change a file's bytes but not its kernels, so it goes by their figures.
class KnownCode {
public:
  /// `measurements` must outlive this.
  void add(const Measurements& measurements);

  /// Whether a kernel of that symbol and architecture is known, with no figure smaller.
  bool covers(const Kernel& kernel) const;
  bool covers(const Measurements& measurements) const;
  /// Whether the kernel is a device link's, of code that is known only as it was before that link.
  bool awaits(const Kernel& kernel) const;
  bool has_symbol(const Kernel& kernel) const { return m_kernels.contains(kernel.symbol); }

private:
  std::unordered_multimap<std::string_view, const Kernel*> m_kernels;
  std::set<std::string_view> m_unmeasured_architectures;
  bool m_compiled_at_link = false;
};

} // namespace kb
