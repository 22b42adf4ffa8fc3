#pragma once

#include "recorder/trials.hpp"

#include <optional>
#include <utility>

namespace kb::recorder {

/// What the program asked for. CUPTI's record of the work comes later, and has neither the code nor the
/// arguments.
struct Start {
  Kernel* kernel = nullptr; ///< Null for a copy, a fill or a graph.
  const Values* values = nullptr;
  bool is_wanted = true;            ///< By the NVTX ranges.
  bool is_being_identified = false; ///< A first launch can end on the GPU before we know whose it is.
};

/// Remembers each start until its record comes. All of it may be called from any thread.
class Starts {
public:
  explicit Starts(Modules& modules) : m_modules(modules) {}

  /// Notes a launch. False if the function is new, and `may_ask` forbids asking the driver about it.
  bool launch(const cupti::Call& call, Handle function, const RawArguments& arguments, bool may_ask);
  void other_work(const cupti::Call& call);
  void event();
  /// A module is going, so its functions' handles may come to mean others.
  void forget_handles();

  void add_node(std::uint64_t id, Handle context, const KernelNode& node);
  void clone_node(std::uint64_t id, std::uint64_t original);
  /// A graph has been changed in place. We cannot tell which replays were before that.
  void distrust_node_arguments() { m_trusts_nodes = false; }

  /// `node` is zero outside a graph. What was not seen to start is wanted, unless there are ranges.
  Start start_of(std::uint32_t correlation, std::uint64_t node = 0);
  /// For a record with no start: the newest kernel of that name, or a new one without code.
  Kernel& kernel_named(const char* symbol);

  struct KnownKernel {
    const Kernel* kernel = nullptr;
    bool is_only_tried = false;
  };
  std::vector<KnownKernel> kernels();
  std::set<std::string> gpus();

private:
  struct Function {
    Kernel* kernel = nullptr;
    Trials::Contest* contest = nullptr;
  };
  struct Slot {
    Start start{.is_wanted = false};
    std::uint32_t correlation = UINT32_MAX;
  };
  /// A node of a graph that is ready to launch leads to the one that it was cloned from.
  struct Node {
    Start start;
    std::uint64_t original = 0;
  };

  std::optional<Function> function_of(Handle context, Handle function, const char* symbol, bool may_ask,
                                      std::unique_lock<std::mutex>& lock);
  Slot& slot_of(std::uint32_t correlation);
  Node* find_node(std::uint64_t id);
  Node& new_node(std::uint64_t id);

  Modules& m_modules;
  std::mutex m_mutex;
  std::map<std::pair<Handle, Handle>, Function> m_functions;       ///< By context and handle.
  std::map<std::pair<std::string, std::string>, Kernel> m_kernels; ///< By symbol and code.
  std::set<std::string> m_gpus;
  Trials m_trials;
  std::vector<Slot> m_slots;
  std::unordered_map<std::uint64_t, Node> m_nodes;
  std::unordered_map<std::uint64_t, Node> m_older_nodes;
  std::atomic<bool> m_trusts_nodes = true;
};

} // namespace kb::recorder
