#include "compiler/ptxas.hpp"

#include "binary/fatbin.hpp"
#include "compiler/measure.hpp"
#include "sys/error.hpp"

#include <set>

namespace kb {

namespace {

/// The first thing that ptxas objected to: "line 12; error : Unknown symbol 'x'".
std::string first_complaint(const Captured& result, const fs::path& ptx) {
  const std::string output = replace_all(result.both(), ptx.native(), "");
  for (std::string_view line : split(output, '\n')) {
    if (contains(line, "error ") || contains(line, "fatal ")) {
      consume(line, "ptxas ");
      consume(line, ", ");
      const std::vector<std::string_view> words = split(line, ' ');
      return printable(
          replace_all(join(std::vector<std::string>(words.begin(), words.end()), " "), " :", ":"));
    }
  }
  return result.exit.signal != 0 ? sprint("it was ended by signal {}", result.exit.signal)
                                 : sprint("its exit status is {}", result.exit.code);
}

} // namespace

fs::path find_ptxas() {
  const fs::path toolkit_bin = fs::path(environment("KERNEL_BUDGET_NVCC")).parent_path();
  const std::vector<fs::path> found = find_programs((toolkit_bin / "ptxas").native());
  return found.empty() ? fs::path() : found[0];
}

std::vector<Arch> ptxas_architectures(const fs::path& ptxas) {
  const std::string help = run_captured({ptxas, "--help"}).output;
  std::set<Arch> all;
  for (const std::string_view word : split(help, '\'')) {
    if (const auto arch = word.starts_with("sm_") ? parse_arch(word) : std::nullopt) {
      all.insert({arch->number});
    }
  }
  return {all.begin(), all.end()};
}

std::string arch_text(Arch arch) {
  return binary::image_arch(DeviceImage::Kind::cubin, arch);
}

Measurements assemble_ptx(const fs::path& ptxas, const fs::path& ptx, Arch arch, const fs::path& cubin,
                          const Guardian& guardian) {
  const Argv command{ptxas, "-v", "-arch", arch_text(arch), ptx, "-o", cubin};
  const Captured result = run_captured(command, {}, {}, &guardian);
  if (!result.exit.ok()) {
    throw Error("ptxas cannot compile its PTX for {} ({}); fix the PTX, or use another --arch or toolkit",
                arch_text(arch), first_complaint(result, ptx));
  }
  std::vector<Report> reports = reports_in_output(result.both());
  return std::move(
      measure(parse_invocation(split_launch(command), cubin.parent_path()), std::move(reports)).at(0));
}

} // namespace kb
