#pragma once

#include "inputs/found_files.hpp"

// One reader for each kind of input. The table in inputs.cpp asks them in turn.

namespace kb {

/// What an operand names, opened far enough to recognise it.
struct Input {
  std::string name;  ///< As it was typed; "-" is standard input.
  std::string label; ///< For messages.
  bool is_folder = false;
  Descriptor file;
  std::string head; ///< The bytes that have been read from `file`: k_head_size or more, if it has so many.
  Content content = Content::other;
  std::string looked_for; ///< Set by a reader that knows the input's kind, in case it finds no kernels.

  bool is_piped() const { return name == "-"; }
  /// All of the file. `head` is used up.
  std::string take_contents();
  /// A regular file with all of it: itself, or a copy of what comes through a pipe.
  FoundFile as_file();
};

Input open_input(const std::string& name);

struct InputReader {
  std::string_view description; ///< "a build directory"
  bool (*recognises)(const Input&);
  /// Adds what the input holds. False if it has no kernels, or turns out to be of another kind.
  bool (*read)(Input&, const InputOptions&, RawInputs&);
};

} // namespace kb
