#include "recorder/starts.hpp"

#include "recorder/ranges.hpp"

namespace kb::recorder {

namespace {

/// CUPTI numbers the program's calls. A start is lost if this many more are made before its record comes.
constexpr std::size_t k_slot_count = std::size_t{1} << 19;

/// A program can build graphs without end. Nodes that are not launched while this many are added are
/// forgotten.
constexpr std::size_t k_most_nodes = std::size_t{1} << 19;

} // namespace

std::optional<Starts::Function> Starts::function_of(Handle context, Handle function, const char* symbol,
                                                    bool may_ask, std::unique_lock<std::mutex>& lock) {
  if (const auto known = m_functions.find({context, function}); known != m_functions.end()) {
    return known->second;
  }
  if (!may_ask || symbol == nullptr) {
    return std::nullopt;
  }
  lock.unlock();
  const Modules::Code code = m_modules.keep(function, module_of(function), symbol);
  // Without the code, nothing could show that an argument is harmless.
  const std::vector<Parameter> parameters =
      code.hash.empty() ? std::vector<Parameter>() : parameters_of(function);
  const std::string gpu = current_gpu();
  lock.lock();
  if (!gpu.empty()) {
    m_gpus.insert(gpu);
  }
  Kernel& kernel = m_kernels.try_emplace({symbol, code.hash}, symbol, code, parameters).first->second;
  return m_functions[{context, function}] = {&kernel, &m_trials.contest_of(symbol)};
}

Starts::Slot& Starts::slot_of(std::uint32_t correlation) {
  m_slots.resize(k_slot_count);
  return m_slots[correlation % k_slot_count];
}

bool Starts::launch(const cupti::Call& call, Handle function, const RawArguments& arguments, bool may_ask) {
  std::unique_lock lock(m_mutex);
  const std::optional<Function> known = function_of(call.context, function, call.symbol, may_ask, lock);
  if (!known) {
    slot_of(call.correlation) = {{.is_wanted = is_wanted_now(), .is_being_identified = !may_ask},
                                 call.correlation};
    return false;
  }
  m_trials.note_launch(*known->contest, *known->kernel);
  slot_of(call.correlation) = {{known->kernel, known->kernel->remember(arguments), is_wanted_now()},
                               call.correlation};
  return true;
}

void Starts::other_work(const cupti::Call& call) {
  const std::lock_guard lock(m_mutex);
  slot_of(call.correlation) = {{.is_wanted = is_wanted_now()}, call.correlation};
}

void Starts::event() {
  const std::lock_guard lock(m_mutex);
  m_trials.note_event();
}

void Starts::forget_handles() {
  const std::lock_guard lock(m_mutex);
  m_functions.clear();
}

Starts::Node& Starts::new_node(std::uint64_t id) {
  if (m_nodes.size() >= k_most_nodes) {
    m_older_nodes = std::exchange(m_nodes, {});
  }
  return m_nodes[id];
}

Starts::Node* Starts::find_node(std::uint64_t id) {
  if (const auto node = m_nodes.find(id); node != m_nodes.end()) {
    return &node->second;
  }
  const auto older = m_older_nodes.extract(id);
  return older ? &(new_node(id) = older.mapped()) : nullptr;
}

void Starts::add_node(std::uint64_t id, Handle context, const KernelNode& node) {
  std::unique_lock lock(m_mutex);
  if (const std::optional<Function> known = function_of(context, node.function, node.symbol, true, lock)) {
    known->kernel->ran_in_earnest = true;
    new_node(id) = {.start = {known->kernel, known->kernel->remember(node.arguments)}};
  }
}

void Starts::clone_node(std::uint64_t id, std::uint64_t original) {
  const std::lock_guard lock(m_mutex);
  const Node* source = find_node(original);
  const Node copy = source != nullptr ? *source : Node{.original = original};
  new_node(id) = copy;
}

Start Starts::start_of(std::uint32_t correlation, std::uint64_t node_id) {
  const std::lock_guard lock(m_mutex);
  const Slot& slot = slot_of(correlation);
  Start start = slot.correlation == correlation ? slot.start : Start{.is_wanted = !has_ranges()};
  const Node* node = node_id == 0 ? nullptr : find_node(node_id);
  if (node != nullptr && node->original != 0) {
    node = find_node(node->original);
  }
  if (node != nullptr) {
    start.kernel = node->start.kernel;
    start.values = m_trusts_nodes ? node->start.values : nullptr;
  }
  return start;
}

Kernel& Starts::kernel_named(const char* symbol) {
  const std::lock_guard lock(m_mutex);
  if (Kernel* newest = m_trials.contest_of(symbol).candidate) {
    return *newest;
  }
  Kernel& kernel =
      m_kernels.try_emplace({symbol, ""}, symbol, Modules::Code(), std::vector<Parameter>()).first->second;
  kernel.ran_in_earnest = true;
  return kernel;
}

std::vector<Starts::KnownKernel> Starts::kernels() {
  const std::lock_guard lock(m_mutex);
  std::vector<KnownKernel> known;
  known.reserve(m_kernels.size());
  for (const auto& [key, kernel] : m_kernels) {
    known.push_back({&kernel, m_trials.is_only_tried(kernel)});
  }
  return known;
}

std::set<std::string> Starts::gpus() {
  const std::lock_guard lock(m_mutex);
  return m_gpus;
}

} // namespace kb::recorder
