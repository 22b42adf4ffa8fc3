#include "recorder/files.hpp"
#include "recorder/protocol.hpp"
#include "recorder/ranges.hpp"
#include "recorder/recording.hpp"

// The recorder's way in. The CUDA driver loads the library because CUDA_INJECTION64_PATH names it, and CUPTI
// then tells it of the calls that are listed here. It never prints, and no exception leaves it.

namespace kb::recorder {

namespace {

/// cuLaunchKernel_params. That of cuLaunchCooperativeKernel ends before `extra`.
struct PlainLaunch {
  Handle function;
  std::uint32_t shape[7];
  Handle stream;
  void** arguments;
  void** extra;
};

/// cuLaunchKernelEx_params
struct ConfiguredLaunch {
  const void* configuration;
  Handle function;
  void** arguments;
  void** extra;
};

/// Whether the launch that this thread is in was captured into a graph, and so does not run.
thread_local bool is_captured = false;

Recording& recording() {
  return Recording::instance();
}

bool has_succeeded(const cupti::Call& call) {
  return call.is_exit != 0 && *call.result == 0;
}

/// A known function is noted on entry, so that its record cannot come first. Asking the driver about a new
/// one then would hang (driver 580), so that waits for the exit.
void on_any_launch(const cupti::Call& call, Handle function, const RawArguments& arguments) {
  if (call.is_exit == 0) {
    is_captured = false;
    *call.note = recording().starts.launch(call, function, arguments, false) ? 1 : 0;
  } else if (has_succeeded(call)) {
    recording().launches += is_captured ? 0 : 1;
    if (*call.note == 0) {
      recording().starts.launch(call, function, arguments, true);
      recording().note_kernel();
    }
  }
}

void on_launch(const cupti::Call& call) {
  const auto* launch = static_cast<const PlainLaunch*>(call.parameters);
  on_any_launch(call, launch->function, {launch->arguments, launch->extra});
}

void on_cooperative_launch(const cupti::Call& call) {
  const auto* launch = static_cast<const PlainLaunch*>(call.parameters);
  on_any_launch(call, launch->function, {launch->arguments});
}

void on_configured_launch(const cupti::Call& call) {
  const auto* launch = static_cast<const ConfiguredLaunch*>(call.parameters);
  on_any_launch(call, launch->function, {launch->arguments, launch->extra});
}

void on_other_work(const cupti::Call& call) {
  if (call.is_exit == 0) {
    recording().starts.other_work(call);
  }
}

void on_event(const cupti::Call& call) {
  if (call.is_exit == 0) {
    recording().starts.event();
  }
}

/// The first parameter of each of these calls is where the module's handle goes.
void on_module_load(const cupti::Call& call) {
  const Handle* handle = *static_cast<const Handle* const*>(call.parameters);
  recording().modules.name_last(has_succeeded(call) ? *handle : nullptr);
}

std::uint64_t id_of(Handle node) {
  std::uint64_t id = 0;
  recording().cupti.node_id(node, &id);
  return id;
}

/// The second parameter of each of these calls is the graph.
void on_instantiation(const cupti::Call& call) {
  if (has_succeeded(call)) {
    for (const KernelNode& node : kernel_nodes_of(static_cast<const Handle*>(call.parameters)[1])) {
      recording().starts.add_node(id_of(node.node), call.context, node);
      recording().note_kernel();
    }
  }
}

void on_graph_update(const cupti::Call&) {
  recording().starts.distrust_node_arguments();
}

void on_wait(const cupti::Call& call) {
  if (has_succeeded(call)) {
    recording().save_if_cheap();
  }
}

using Handler = void (*)(const cupti::Call&);

/// By how the name of a driver's function starts. The first that fits counts.
constexpr std::pair<std::string_view, Handler> k_handlers[] = {
    {"cuLaunchKernelEx", on_configured_launch},
    {"cuLaunchKernel", on_launch},
    {"cuLaunchCooperativeKernelMultiDevice", on_other_work},
    {"cuLaunchCooperativeKernel", on_cooperative_launch},
    {"cuGraphLaunch", on_other_work},
    {"cuMemcpy", on_other_work},
    {"cuMemset", on_other_work},
    {"cuEventRecord", on_event},
    {"cuModuleLoad", on_module_load},
    {"cuLibraryGetModule", on_module_load},
    {"cuGraphInstantiate", on_instantiation},
    {"cuGraphExecUpdate", on_graph_update},
    {"cuGraphExecKernelNodeSetParams", on_graph_update},
    {"cuGraphExecChildGraphNodeSetParams", on_graph_update},
    {"cuGraphExecNodeSetParams", on_graph_update},
    {"cuCtxSynchronize", on_wait},
    {"cuStreamSynchronize", on_wait},
    {"cuEventSynchronize", on_wait},
};

/// By CUPTI's number for the function.
std::array<Handler, 2048> handlers{};

void on_resource(std::uint32_t event, const cupti::Resource& resource) {
  const auto* module = static_cast<const cupti::Module*>(resource.details);
  const auto* graph = static_cast<const cupti::GraphEvent*>(resource.details);
  if (event == cupti::module_loaded) {
    recording().modules.load(*module);
  } else if (event == cupti::module_unloading) {
    recording().modules.unload(module->id);
    recording().starts.forget_handles();
  } else if (event == cupti::node_created) {
    is_captured = true;
  } else if (event == cupti::node_cloned) {
    recording().starts.clone_node(id_of(graph->node), id_of(graph->original_node));
  }
}

void on_callback(void*, cupti::Domain domain, std::uint32_t id, const void* data) {
  const bool was_in_callback = std::exchange(Recording::is_in_callback, true);
  try {
    if (domain == cupti::resource) {
      on_resource(id, *static_cast<const cupti::Resource*>(data));
    } else if (domain == cupti::driver_api && id < handlers.size() && handlers[id] != nullptr) {
      handlers[id](*static_cast<const cupti::Call*>(data));
    }
  } catch (const std::exception& error) {
    recording().note_problem(error.what());
  }
  Recording::is_in_callback = was_in_callback;
}

Handler handler_for(std::string_view function) {
  for (const auto& [beginning, handler] : k_handlers) {
    if (function.starts_with(beginning)) {
      // Without ranges, all work is wanted, and these calls need not be slowed.
      return handler == on_other_work && !has_ranges() ? nullptr : handler;
    }
  }
  return nullptr;
}

void watch_calls(const cupti::Api& api) {
  for (std::uint32_t id = 1; id < handlers.size(); ++id) {
    const char* name = nullptr;
    handlers[id] = api.callback_name(cupti::driver_api, id, &name) == 0 ? handler_for(name) : nullptr;
    if (handlers[id] != nullptr) {
      api.require(api.enable_callback(1, api.subscriber, cupti::driver_api, id), "watch the driver's calls");
    }
  }
  for (const auto event :
       {cupti::module_loaded, cupti::module_unloading, cupti::node_created, cupti::node_cloned}) {
    api.require(api.enable_callback(1, api.subscriber, cupti::resource, event), "watch modules and graphs");
  }
}

} // namespace

/// The driver calls it once, when the program first uses CUDA. Whatever goes wrong, the program goes on.
extern "C" int InitializeInjection() { // NOLINT(readability-identifier-naming)
  if (setting(k_profile_variable).empty()) {
    return 1;
  }
  try {
    recording().cupti = cupti::subscribe(on_callback, setting(k_cupti_variable));
    recording().start();
    watch_calls(recording().cupti);
  } catch (const std::exception& error) {
    recording().note_problem(error.what());
  }
  return 1;
}

} // namespace kb::recorder
