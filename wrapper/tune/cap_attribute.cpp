#include "tune/cap_attribute.hpp"

#include "model/name.hpp"
#include "sys/text.hpp"

namespace kb {

std::string CapAttribute::text() const {
  return form == Form::launch_bounds ? sprint("__launch_bounds__({}, {})", threads, blocks)
         : form == Form::maxnreg     ? sprint("__maxnreg__({})", cap)
                                     : sprint("-maxrregcount={}", cap);
}

// nvcc includes cuda_runtime.h before any other header, so these definitions come last.
std::string CapAttribute::header() const {
  const std::string attribute = form == Form::launch_bounds
                                    ? sprint(", launch_bounds({}, {})", threads, blocks)
                                : form == Form::maxnreg ? sprint(", maxnreg({})", cap)
                                                        : "";
  return sprint("#undef __global__\n#define __global__ __attribute__((global{}))\n"
                "#undef __launch_bounds__\n#define __launch_bounds__(...)\n"
                "#undef __maxnreg__\n#define __maxnreg__(...)\n",
                attribute);
}

std::optional<PtxEntry> find_entry(std::string_view ptx, const Kernel& kernel) {
  constexpr std::string_view keyword = ".entry ";
  const std::string wanted = identity(kernel.name);
  std::optional<PtxEntry> alike;
  for (std::size_t at = ptx.find(keyword); at != std::string_view::npos; at = ptx.find(keyword, at + 1)) {
    const std::size_t start = at + keyword.size();
    const std::size_t close = ptx.find(')', start);
    const std::size_t body = ptx.find_first_of("{;", close);
    if (body == std::string_view::npos || ptx[body] == ';') {
      continue; // Only a declaration.
    }
    PtxEntry entry{std::string(trim(ptx.substr(start, ptx.find('(', start) - start))), close + 1, body};
    if (entry.symbol == kernel.symbol) {
      return entry;
    }
    if (!alike && identity(demangle(entry.symbol)) == wanted) {
      alike = std::move(entry);
    }
  }
  return alike;
}

std::string with_attribute(std::string_view ptx, const PtxEntry& entry, const CapAttribute& attribute) {
  std::string directives = "\n";
  for (const std::string_view line :
       split(ptx.substr(entry.directives, entry.body - entry.directives), '\n')) {
    if (!contains(line, ".maxntid") && !contains(line, ".minnctapersm") && !contains(line, ".maxnreg")) {
      directives += sprint("{}\n", line);
    }
  }
  if (attribute.form != CapAttribute::Form::launch_bounds) {
    directives += sprint(".maxnreg {}\n", attribute.cap);
  } else {
    // An exact block size (__block_size__) stands in for the bound, and ptxas refuses the two together.
    directives += contains(directives, ".reqntid") ? "" : sprint(".maxntid {}, 1, 1\n", attribute.threads);
    directives += sprint(".minnctapersm {}\n", attribute.blocks);
  }
  return sprint("{}{}{}", ptx.substr(0, entry.directives), directives, ptx.substr(entry.body));
}

} // namespace kb
