#pragma once

#include "compiler/invocation.hpp"

// The text that a compiler sees once it has preprocessed a source, for the host and for each architecture.
// It settles which headers were found and what __has_include answered.

namespace kb {

/// Has nvcc leave its temporary files in a folder of ours, so that a compile gives us its text for nothing.
class KeptText {
public:
  /// nvcc's variable has no way to quote a folder's name.
  static bool is_possible();

  /// What to add to the compiler's environment.
  Variables variables(const Invocation& invocation) const;
  /// Empty if the compile left no text.
  std::string digest() const;
  void remove() const { m_folder.remove(); }

private:
  TemporaryDirectory m_folder;
};

/// Runs only the preprocessor, and gives the digest that a compile would give now. Empty if that fails, if a
/// file in the text has changed since the time `started`, or if the text has the assembler read other files.
std::string preprocess_again(const Invocation& invocation, std::int64_t started);

} // namespace kb
