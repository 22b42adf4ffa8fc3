#pragma once

#include "model/name.hpp"

#include <memory>
#include <span>

namespace kb {

/// The short names of the kernels of one output. Different names never share a label, at any width.
///
/// A name that fits is shown whole, with its parameters only if it is overloaded. A longer one has its
/// arguments in plain form, or else only those that tell it from the other instances of its template:
/// "gemm<…, 128, …>". If even that is too long, it loses the middle of its name, or has its first arguments
/// and a tag, the start of a hash of the name: "gemm<float, …> #3fa2".
///
/// Nothing is done until a label is asked for, and then a template at a time, so it is for one thread.
class Labels {
public:
  Labels();
  /// The kernels must outlive the labels, and stay where they are.
  explicit Labels(const std::vector<Kernel>& kernels);
  Labels(Labels&&) noexcept;
  Labels& operator=(Labels&&) noexcept;
  ~Labels();

  /// The name must outlive the labels. Add all names before asking for any label.
  void add(std::string_view name);

  /// The label of a name that was added, in at most `width` columns unless that leaves no room for a tag.
  std::string of(std::string_view name, std::size_t width = 64) const;
  /// "attention::fwd<float, 128> [sm_90]"
  std::string with_arch(std::string_view name, std::string_view arch) const;

  /// What a suggested command calls the kernel: its label if that is whole and matches no other, else its
  /// name and tag, "gemm #3fa29c". Either means the same among more kernels. A star in it is a pointer's.
  std::string for_command(std::string_view name) const;

  /// The pattern for text from a command line, which may be a label. It drops the architecture and the source
  /// that follow a label in messages. A shortened label, or one with a pointer's star, then matches no
  /// others.
  std::string pattern(std::string_view text) const;

private:
  class Family;
  class Index;
  const Index& index() const;

  std::span<const Kernel> m_kernels;
  std::vector<std::string_view> m_names;
  mutable std::unique_ptr<Index> m_index;
};

/// "attention::fwd [sm_90]", or the label alone if the architecture is unknown.
std::string label_with_arch(std::string_view label, std::string_view arch);

/// The "a.cu" of "work in a.cu" or "work [sm_80] in a.cu".
std::optional<std::string> source_in_label(std::string_view text);

/// Whether only their parameters tell the two apart. A kernel's earlier name is then no reason to show them.
bool differ_in_parameters_alone(std::string_view one, std::string_view other);

/// The label of `name` in a text whose only other name is `other`.
std::string label_beside(std::string_view name, std::string_view other);

} // namespace kb
