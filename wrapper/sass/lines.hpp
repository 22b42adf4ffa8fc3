#pragma once

#include "model/kernel.hpp"
#include "sass/flow.hpp"

namespace kb::sass {

/// The source lines of a function's instructions. Empty unless it was built with -lineinfo or -G.
struct Lines {
  struct File {
    std::string path;
    bool is_system = false; ///< A header of the toolkit or the system, and not the function's own file.
  };

  /// A line, and the call that it was inlined at.
  struct Frame {
    Index file = 0;
    int line = 0;
    Index caller = k_none; ///< An earlier frame.
  };

  std::vector<File> files;
  std::vector<Frame> frames;
  std::vector<Index> frame_of; ///< For each instruction, its innermost frame or k_none.

  bool empty() const { return frame_of.empty(); }

  /// The innermost frame of the instruction that is in the user's code, else the outermost; or k_none.
  Index user_frame(Index instruction) const;
  /// The place of that frame.
  std::optional<Location> user_line(Index instruction) const;
  /// The instruction's own line, then each call that it was inlined at.
  std::vector<Location> chain(Index instruction) const;
};

} // namespace kb::sass
