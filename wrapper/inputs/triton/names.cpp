#include "inputs/triton/names.hpp"

#include "inputs/triton/inductor.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// torch.compile counts a graph's kernels, as in "triton_poi_fused_add_3". An edit to the model shifts that.
std::string_view without_graph_position(const Kernel& kernel) {
  const std::string_view symbol = kernel.symbol;
  const std::size_t last = symbol.rfind('_');
  const bool is_counted =
      symbol.starts_with("triton_") && is_from_inductor(kernel) && parse_integer(symbol.substr(last + 1));
  return is_counted ? symbol.substr(0, last) : symbol;
}

} // namespace

std::string triton_name(const Kernel& kernel, Figure max_registers, std::string_view parameters) {
  const TritonFacts& facts = *kernel.triton;
  const std::string clusters = facts.num_ctas == 1 ? "" : sprint(", ctas={}", facts.num_ctas);
  const std::string cap = max_registers ? sprint(", maxnreg={}", *max_registers) : "";
  return sprint("{}<warps={}, stages={}{}{}>({})", without_graph_position(kernel), facts.num_warps,
                facts.num_stages, clusters, cap, parameters);
}

std::string triton_source(const Kernel& kernel) {
  if (!kernel.location) {
    return "";
  }
  if (is_from_inductor(kernel)) {
    return "<torch.compile>";
  }
  const std::string& file = kernel.location->file;
  for (const std::string_view packages : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = file.rfind(packages); at != std::string::npos) {
      return "<site-packages>/" + file.substr(at + packages.size());
    }
  }
  return file;
}

} // namespace kb
