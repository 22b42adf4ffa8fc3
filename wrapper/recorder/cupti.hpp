#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

// The part of CUPTI's interface that we use, as it is from CUDA 12.0 to 13. Later releases have only added to
// the ends of the records. The tests' stand-in is built with the toolkit's own headers, which checks these
// declarations.

namespace kb::recorder {

using Handle = void*; ///< A function, module, context, graph or node of the driver's.

namespace cupti {

enum Domain : std::uint32_t { driver_api = 1, resource = 3 }; // NOLINT(performance-enum-size)

enum ResourceEvent : std::uint8_t {
  module_loaded = 6,
  module_unloading = 7,
  node_created = 13,
  node_cloned = 20
};

/// CUpti_CallbackData
struct Call {
  std::uint32_t is_exit;
  const char* function_name;
  const void* parameters;
  const int* result;
  const char* symbol;
  Handle context;
  std::uint32_t context_id;
  std::uint64_t* note; ///< Ours, from a call's entry to its exit.
  std::uint32_t correlation;
};

/// CUpti_ResourceData
struct Resource {
  Handle context;
  Handle stream;
  const void* details;
};

/// CUpti_ModuleResourceData
struct Module {
  std::uint32_t id;
  std::size_t size;
  const char* cubin;
};

/// CUpti_GraphData
struct GraphEvent {
  Handle graph;
  Handle original_graph;
  Handle node;
  Handle original_node;
};

// NOLINTNEXTLINE(performance-enum-size)
enum Kind : std::uint32_t { copy = 1, fill = 2, kernel = 10, peer_copy = 22 };

/// CUpti_ActivityKernel9
struct KernelRecord {
  Kind kind;
  std::uint32_t unused1[3];
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t unused2[5];
  std::int32_t grid[3];
  std::int32_t block[3];
  std::int32_t static_shared;
  std::int32_t dynamic_shared;
  std::uint32_t unused3[2];
  std::uint32_t correlation;
  std::uint64_t unused4;
  const char* symbol;
  std::uint64_t unused5[4];
  std::uint64_t graph_node;
  std::uint64_t unused6[3];
  std::uint32_t cluster[3];
};

/// CUpti_ActivityMemcpy5, CUpti_ActivityMemset4 and CUpti_ActivityMemcpyPtoP4
struct TransferRecord {
  Kind kind;
  std::uint8_t direction; ///< Of a copy.
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t unused1[3];
  std::uint32_t correlation;
  std::uint32_t unused2[3];
  std::uint32_t peer_correlation; ///< Where a peer_copy has it.
};

using Callback = void (*)(void*, Domain, std::uint32_t id, const void* data);
using GiveBuffer = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using TakeBuffer = void (*)(Handle, std::uint32_t, std::uint8_t* buffer, std::size_t size, std::size_t used);

/// Each returns zero for success.
struct Api {
  Handle subscriber = nullptr;
  int (*enable_callback)(std::uint32_t on, Handle subscriber, Domain, std::uint32_t id) = nullptr;
  int (*callback_name)(Domain, std::uint32_t id, const char** name) = nullptr;
  int (*register_buffers)(GiveBuffer, TakeBuffer) = nullptr;
  int (*enable_activity)(Kind) = nullptr;
  int (*next_record)(std::uint8_t* buffer, std::size_t used, const Kind** record) = nullptr;
  int (*flush)(std::uint32_t is_forced) = nullptr;
  int (*node_id)(Handle node, std::uint64_t* id) = nullptr;
  int (*result_name)(int result, const char** name) = nullptr;

  /// Throws unless `result` is success.
  void require(int result, const char* purpose) const;
};

/// Subscribes to the CUPTI that the process has already, or else to the first of `libraries` (one a line)
/// that works. The exception's text gives the problem and the remedy.
Api subscribe(Callback callback, const std::string& libraries);

} // namespace cupti

} // namespace kb::recorder
