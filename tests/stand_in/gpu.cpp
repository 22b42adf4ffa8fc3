// A stand-in for the CUDA driver and for CUPTI, for machines with no GPU. It runs nothing: it calls the
// recorder as they do, and makes up the records. It is built with the toolkit's own headers, of which the
// recorder uses none. tests/stand_in/gpu.py drives it.
#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

struct Function {
  CUmodule module;
  std::string symbol;
  std::vector<size_t> sizes;
};

/// The launch as gpu.py gives it.
struct Work {
  Function* function;
  unsigned grid[3], block[3], cluster[3], shared;
  uint64_t nanoseconds;
  void** arguments;
};

struct Node {
  Work work;
};

#define CALL(name)                                                                                           \
  { CUPTI_DRIVER_TRACE_CBID_##name, #name }
const std::map<CUpti_CallbackId, const char*> k_names{
    CALL(cuLaunchKernel),      CALL(cuLaunchKernelEx), CALL(cuModuleLoadData),
    CALL(cuMemcpyHtoD_v2),     CALL(cuMemsetD8_v2),    CALL(cuCtxSynchronize),
    CALL(cuEventRecord),       CALL(cuGraphLaunch),    CALL(cuGraphInstantiateWithFlags),
    CALL(cuGraphExecUpdate_v2)};

CUpti_CallbackFunc subscriber = nullptr;
bool is_enabled[CUPTI_CB_DOMAIN_SIZE][CUPTI_DRIVER_TRACE_CBID_SIZE];
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc return_buffer = nullptr;
std::mutex buffer_mutex;
uint8_t* buffer = nullptr;
size_t buffer_size = 0, buffer_used = 0;
uint32_t correlation = 0;
uint64_t clock_time = 1;
std::vector<Node*> graph, ready_graph;
bool is_capturing = false;
bool is_hasty = false;

constexpr size_t k_record_size = sizeof(CUpti_ActivityKernel9);

void hand_over() {
  if (buffer != nullptr) {
    return_buffer(nullptr, 0, buffer, buffer_size, buffer_used);
  }
  buffer = nullptr;
  buffer_size = buffer_used = 0;
}

template <class Record>
void add_record(Record record, uint64_t nanoseconds) {
  const std::lock_guard lock(buffer_mutex);
  if (request_buffer == nullptr) {
    return;
  }
  if (buffer_used + k_record_size > buffer_size) {
    hand_over();
    size_t most_records = 0;
    request_buffer(&buffer, &buffer_size, &most_records);
  }
  record.correlationId = correlation;
  record.start = clock_time;
  record.end = nanoseconds == 0 ? 0 : clock_time += nanoseconds; // Zero is for work that never ends.
  std::memcpy(buffer + buffer_used, &record, sizeof record);
  buffer_used += k_record_size;
}

void tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (is_enabled[domain][id]) {
    subscriber(nullptr, domain, id, data);
  }
}

void tell_resource(CUpti_CallbackIdResource id, void* details) {
  const CUpti_ResourceData data{.resourceDescriptor = details};
  tell(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

template <class Body>
void call(CUpti_CallbackId id, const void* parameters, const char* symbol, const Body& body) {
  CUresult result = CUDA_SUCCESS;
  uint64_t note = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = parameters,
                          .functionReturnValue = &result,
                          .symbolName = symbol,
                          .correlationData = &note,
                          .correlationId = ++correlation};
  tell(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  body();
  data.callbackSite = CUPTI_API_EXIT;
  tell(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

void run(const Work& work, Node* node) {
  CUpti_ActivityKernel9 record{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  record.gridX = work.grid[0], record.gridY = work.grid[1], record.gridZ = work.grid[2];
  record.blockX = work.block[0], record.blockY = work.block[1], record.blockZ = work.block[2];
  record.clusterX = work.cluster[0], record.clusterY = work.cluster[1], record.clusterZ = work.cluster[2];
  record.dynamicSharedMemory = work.shared;
  record.name = work.function->symbol.c_str();
  record.graphNodeId = reinterpret_cast<uint64_t>(node);
  add_record(record, work.nanoseconds);
}

void run_or_capture(const Work& work) {
  if (!is_capturing) {
    return run(work, nullptr);
  }
  CUpti_GraphData data{.node = reinterpret_cast<CUgraphNode>(graph.emplace_back(new Node{work}))};
  tell_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &data);
}

} // namespace

extern "C" {

// What gpu.py calls.

void start_gpu() {
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH")) {
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  }
}

CUmodule load_module(const char* cubin, size_t size) {
  static uint32_t count = 0;
  CUmodule module = nullptr;
  const cuModuleLoadData_params parameters{&module, cubin};
  call(CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData, &parameters, nullptr, [&] {
    CUpti_ModuleResourceData data{.moduleId = ++count, .cubinSize = size, .pCubin = cubin};
    tell_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
    module = reinterpret_cast<CUmodule>(new char);
  });
  return module;
}

Function* find_kernel(CUmodule module, const char* symbol, const size_t* sizes, size_t count) {
  return new Function{module, symbol, {sizes, sizes + count}};
}

/// Before each launch, it adds one to `*counter` if there is one.
void launch(const Work* work, long count, int* counter) {
  const auto function = reinterpret_cast<CUfunction>(work->function);
  const cuLaunchKernel_params plain{.f = function, .kernelParams = work->arguments};
  const cuLaunchKernelEx_params configured{.f = function, .kernelParams = work->arguments};
  const char* symbol = work->function->symbol.c_str();
  const auto body = [&] {
    run_or_capture(*work);
    if (is_hasty) {
      cuptiActivityFlushAll(0);
    }
  };
  for (long i = 0; i < count; ++i) {
    if (counter != nullptr) {
      ++*counter;
    }
    if (work->cluster[0] == 0) {
      call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &plain, symbol, body);
    } else {
      call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, &configured, symbol, body);
    }
  }
}

/// From now on a kernel's record comes before its launch returns.
void make_haste() {
  is_hasty = true;
}

void begin_capture() {
  is_capturing = true;
}

void instantiate() {
  is_capturing = false;
  const cuGraphInstantiateWithFlags_params parameters{.hGraph = reinterpret_cast<CUgraph>(&graph)};
  call(CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &parameters, nullptr, [] {
    for (Node* node : graph) {
      CUpti_GraphData data{.node = reinterpret_cast<CUgraphNode>(ready_graph.emplace_back(new Node(*node))),
                           .originalNode = reinterpret_cast<CUgraphNode>(node)};
      tell_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &data);
    }
  });
}

void update_graph() {
  call(CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2, nullptr, nullptr, [] {});
}

void replay() {
  call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, nullptr, nullptr, [] {
    for (Node* node : ready_graph) {
      run(node->work, node);
    }
  });
}

void upload(uint64_t bytes, uint64_t nanoseconds) {
  const CUpti_ActivityMemcpy5 record{
      .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, .bytes = bytes};
  call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, nullptr, nullptr, [&] { add_record(record, nanoseconds); });
}

void copy_to_peer(uint64_t bytes, uint64_t nanoseconds) {
  const CUpti_ActivityMemcpyPtoP4 record{
      .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .bytes = bytes};
  call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, nullptr, nullptr, [&] { add_record(record, nanoseconds); });
}

void fill(uint64_t bytes, uint64_t nanoseconds) {
  const CUpti_ActivityMemset4 record{.kind = CUPTI_ACTIVITY_KIND_MEMSET, .value = 77, .bytes = bytes};
  call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8_v2, nullptr, nullptr, [&] { add_record(record, nanoseconds); });
}

void record_event() {
  call(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, nullptr, nullptr, [] {});
}

void synchronise() {
  call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, nullptr, nullptr, [] {});
}

/// As another profiler would.
void take_subscription() {
  cuptiSubscribe(
      nullptr, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
}

void take_records() {
  cuptiActivityFlushAll(0);
  cuptiActivityRegisterCallbacks(nullptr, nullptr);
}

void push_range(const char* name) {
  nvtxRangePushA(name);
}

void pop_range() {
  nvtxRangePop();
}

/// As NVTX's C++ interface and its Python package do it.
uint64_t start_registered_range(const char* name) {
  nvtxEventAttributes_t range{.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  range.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  range.message.registered = nvtxDomainRegisterStringA(nullptr, name);
  return nvtxDomainRangeStartEx(nullptr, &range);
}

void end_registered_range(uint64_t id) {
  nvtxDomainRangeEnd(nullptr, id);
}

// The driver.

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  const std::vector<size_t>& sizes = reinterpret_cast<Function*>(function)->sizes;
  *offset = 0;
  *size = index < sizes.size() ? sizes[index] : 0;
  return index < sizes.size() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  *module = reinterpret_cast<Function*>(function)->module;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  *name = reinterpret_cast<Function*>(function)->symbol.c_str();
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph, CUgraphNode* nodes, size_t* count) {
  *count = graph.size();
  for (size_t i = 0; nodes != nullptr && i < graph.size(); ++i) {
    nodes[i] = reinterpret_cast<CUgraphNode>(graph[i]);
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode, CUgraphNodeType* type) {
  *type = CU_GRAPH_NODE_TYPE_KERNEL;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  const Work& work = reinterpret_cast<Node*>(node)->work;
  *parameters = {.func = reinterpret_cast<CUfunction>(work.function), .kernelParams = work.arguments};
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "Stand-in GPU", size);
  return CUDA_SUCCESS;
}

// CUPTI.

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "a stand-in's error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (subscriber != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  is_enabled[domain][id] = on != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, uint32_t id, const char** name) {
  *name = k_names.contains(id) ? k_names.at(id) : nullptr;
  return *name == nullptr ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const std::lock_guard lock(buffer_mutex);
  request_buffer = request;
  return_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* records, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? records : reinterpret_cast<uint8_t*>(*record) + k_record_size;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < records + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  const std::lock_guard lock(buffer_mutex);
  hand_over();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = reinterpret_cast<uint64_t>(node);
  return CUPTI_SUCCESS;
}

} // extern "C"
