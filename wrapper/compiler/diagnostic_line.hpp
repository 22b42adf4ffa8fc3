#pragma once

#include "model/kernel.hpp"

#include <string_view>

namespace kb {

/// One line of ptxas or nvlink, taken apart. The views point into the line.
struct DiagnosticLine {
  enum class Kind : std::uint8_t {
    foreign,       ///< Not theirs.
    unknown,       ///< An "info" line that the grammar lacks.
    failure,       ///< "error" or "fatal"
    remark,        ///< "Overriding ..."
    advisory,      ///< "(C7511) ..."
    unbounded,     ///< "Stack size for entry function 'SYMBOL' cannot be statically determined"
    spill_warning, ///< "Registers are spilled to local memory in function 'SYMBOL'"
    module,        ///< "N bytes gmem": a new run of the tool
    entry,         ///< "Compiling entry function 'SYMBOL' for 'ARCH'"
    properties,    ///< "Function properties for SYMBOL"
    frame,         ///< "N bytes stack frame, ..."
    usage,         ///< "Used N registers, ..."
    compile_time,
  };

  Kind kind = Kind::foreign;
  bool from_linker = false;
  std::string_view prefix; ///< What a log put before it.
  std::string_view symbol;
  std::string_view arch;
  std::string_view text; ///< The fields of a frame or usage line; an advisory with its code.
};

DiagnosticLine parse_diagnostic_line(std::string_view line);

/// Stores the comma-separated figures of a frame or usage line in `kernel`, in whatever order they come.
/// Fields that we do not know are skipped, and a negative count is unknown.
void read_fields(std::string_view fields, Kernel& kernel);

} // namespace kb
