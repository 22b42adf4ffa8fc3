#include "recorder/driver.hpp"

namespace kb::recorder {

namespace {

/// CUDA_KERNEL_NODE_PARAMS_v2
struct NodeParameters {
  Handle function;
  std::uint32_t shape[7];
  void** arguments;
  void** extra;
  Handle kernel;
  Handle context;
};

/// Whether the driver has that function, and it succeeds.
template <class... Parameters>
bool ask(const char* name, Parameters... parameters) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  int (*function)(Parameters...) = nullptr;
  return driver != nullptr && find_function(driver, name, function) && function(parameters...) == 0;
}

void add_kernel_node(Handle node, std::vector<KernelNode>& found) {
  NodeParameters launch{};
  if (!ask("cuGraphKernelNodeGetParams_v2", node, &launch)) {
    return;
  }
  Handle function = launch.function != nullptr ? launch.function : launch.kernel;
  const char* symbol = nullptr;
  if (ask("cuFuncGetName", &symbol, function) || ask("cuKernelGetName", &symbol, function)) {
    found.push_back({node, function, symbol, {launch.arguments, launch.extra}});
  }
}

} // namespace

std::vector<Parameter> parameters_of(Handle function) {
  std::vector<Parameter> parameters;
  for (const char* question : {"cuFuncGetParamInfo", "cuKernelGetParamInfo"}) {
    for (Parameter next; ask(question, function, parameters.size(), &next.offset, &next.size);) {
      parameters.push_back(next);
    }
    if (!parameters.empty()) {
      break;
    }
  }
  return parameters;
}

Handle module_of(Handle function) {
  Handle module = nullptr;
  return ask("cuFuncGetModule", &module, function) ? module : nullptr;
}

std::vector<KernelNode> kernel_nodes_of(Handle graph) {
  constexpr int k_kernel_node = 0;
  constexpr int k_child_graph_node = 4;
  std::vector<KernelNode> found;
  for (std::vector<Handle> graphs{graph}; !graphs.empty();) {
    graph = graphs.back();
    graphs.pop_back();
    std::size_t count = 0;
    ask("cuGraphGetNodes", graph, static_cast<Handle*>(nullptr), &count);
    std::vector<Handle> nodes(count);
    if (count == 0 || !ask("cuGraphGetNodes", graph, nodes.data(), &count)) {
      continue;
    }
    for (Handle node : nodes) {
      int type = -1;
      ask("cuGraphNodeGetType", node, &type);
      Handle child = nullptr;
      if (type == k_kernel_node) {
        add_kernel_node(node, found);
      } else if (type == k_child_graph_node && ask("cuGraphChildGraphNodeGetGraph", node, &child)) {
        graphs.push_back(child);
      }
    }
  }
  return found;
}

std::string current_gpu() {
  int device = 0;
  char name[256]{};
  const bool is_known = ask("cuCtxGetDevice", &device) && ask("cuDeviceGetName", name, 255, device);
  return is_known ? name : "";
}

} // namespace kb::recorder
