#pragma once

#include "model/kernel.hpp"

#include <string_view>

namespace kb {

/// A register cap, in the form that the kernel's source would ask for it.
struct CapAttribute {
  enum class Form : std::uint8_t { maxnreg, launch_bounds, flag };

  Form form = Form::maxnreg;
  std::int64_t cap = 0;
  std::int64_t threads = 0; ///< These two are for launch bounds.
  std::int64_t blocks = 0;

  /// "__maxnreg__(64)", "__launch_bounds__(256, 4)" or "-maxrregcount=64"
  std::string text() const;
  /// A header that, pre-included, gives every kernel this attribute in place of its own.
  std::string header() const;
};

/// A kernel in a PTX module.
struct PtxEntry {
  std::string symbol;
  std::size_t directives = 0; ///< Where its parameter list ends,
  std::size_t body = 0;       ///< and its body starts.
};

/// Finds `kernel` by its symbol, else by its identity: a symbol can change with each compile, and with the
/// list of architectures.
std::optional<PtxEntry> find_entry(std::string_view ptx, const Kernel& kernel);

/// The module, with the entry under `attribute` in place of its own bounds and cap.
std::string with_attribute(std::string_view ptx, const PtxEntry& entry, const CapAttribute& attribute);

} // namespace kb
