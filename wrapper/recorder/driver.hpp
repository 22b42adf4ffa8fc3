#pragma once

#include "recorder/cupti.hpp"

#include <dlfcn.h>

#include <vector>

// Questions for the CUDA driver. Any of them can load a module and so call us back: hold no lock while
// asking.

namespace kb::recorder {

template <class Function>
bool find_function(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

/// A launch's arguments as the program gives them: a pointer to each, or one buffer among the `extra`
/// options.
struct RawArguments {
  void* const* each = nullptr;
  void* const* extra = nullptr;
};

struct Parameter {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct KernelNode {
  Handle node = nullptr;
  Handle function = nullptr;
  const char* symbol = nullptr;
  RawArguments arguments;
};

/// `function` is a CUfunction or a CUkernel. Empty with a driver from before CUDA 12.4.
std::vector<Parameter> parameters_of(Handle function);

/// Null for a CUkernel.
Handle module_of(Handle function);

/// With those of its child graphs.
std::vector<KernelNode> kernel_nodes_of(Handle graph);

/// The model of the current context's GPU; empty if there is none.
std::string current_gpu();

} // namespace kb::recorder
