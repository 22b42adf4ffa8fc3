#pragma once

#include "inputs/inputs.hpp"

// One reader for each kind of input. The table in inputs.cpp asks them in turn.

namespace kb {

/// What an operand names, opened far enough to recognise it.
struct Input {
  std::string name;  ///< As it was typed; "-" is standard input.
  std::string label; ///< For messages.
  bool is_folder = false;
  Descriptor file;
  std::string head; ///< The bytes that have been read from `file`: 64 or more, if it has so many.

  bool is_piped() const { return name == "-"; }
  /// All of the file. `head` is used up.
  std::string take_contents();
};

Input open_input(const std::string& name);

struct InputReader {
  std::string_view description; ///< "a build directory"
  bool (*recognises)(const Input&);
  /// Adds what the input holds. False if it turns out to be of no kind that we know.
  bool (*read)(Input&, const InputOptions&, RawInputs&);
};

/// Gives an input to the first reader that recognises it. False if it is of no kind that we know.
bool read_input(const std::string& name, const InputOptions& options, RawInputs& inputs);

} // namespace kb
