#include "recorder/totals.hpp"

namespace kb::recorder {

namespace {

constexpr std::size_t k_most_launches = 1024;

std::string_view kind_of(const cupti::TransferRecord& record) {
  // By CUpti_ActivityMemcpyKind. An array is device memory.
  constexpr std::string_view k_directions[] = {"other copies",     "host to device",   "device to host",
                                               "host to device",   "device to host",   "device to device",
                                               "device to device", "device to device", "device to device",
                                               "host to host",     "peer to peer"};
  if (record.kind == cupti::fill) {
    return "fills";
  }
  return k_directions[record.direction < std::size(k_directions) ? record.direction : 0];
}

template <class Number>
Extent extent_of(const std::array<Number, 3>& sizes) {
  return {sizes[0], sizes[1], sizes[2]};
}

} // namespace

void Totals::add(const cupti::Kind& record) {
  if (record == cupti::kernel) {
    add_kernel(reinterpret_cast<const cupti::KernelRecord&>(record));
  } else if (record == cupti::copy || record == cupti::fill || record == cupti::peer_copy) {
    add_transfer(reinterpret_cast<const cupti::TransferRecord&>(record));
  }
}

bool Totals::add_early_records() {
  const std::vector<cupti::KernelRecord> early = std::exchange(m_early, {});
  for (const cupti::KernelRecord& record : early) {
    add_kernel(record);
  }
  return m_early.size() < early.size();
}

/// Once a kernel has very many launches, a new one loses its arguments and then its grid. In the end its
/// dynamic shared memory is rounded up to whole KiB, which leaves only so many.
Timing& Totals::sum_for(Sums& sums, Key key) {
  const auto is_past = [&](std::size_t limit) { return sums.size() >= limit && !sums.contains(key); };
  if (is_past(k_most_launches)) {
    key.values = nullptr;
  }
  if (is_past(k_most_launches + k_most_launches / 4)) {
    key.grid = {};
  }
  if (is_past(k_most_launches + k_most_launches / 2)) {
    key.dynamic_shared = (key.dynamic_shared + 1023) / 1024 * 1024;
  }
  return sums[key];
}

void Totals::add_kernel(const cupti::KernelRecord& record) {
  if (record.start == 0 || record.end < record.start) {
    ++m_unfinished;
    return;
  }
  Start start = m_starts.start_of(record.correlation, record.graph_node);
  if (start.is_being_identified) {
    m_early.push_back(record);
    return;
  }
  m_ended_launches += record.graph_node == 0 ? 1 : 0;
  if (!start.is_wanted) {
    return;
  }
  const char* symbol = record.symbol == nullptr ? "(unnamed)" : record.symbol;
  if (start.kernel == nullptr || start.kernel->symbol != symbol) {
    start = {.kernel = &m_starts.kernel_named(symbol)};
  }
  const Key key{.block = std::to_array(record.block),
                .cluster = std::to_array(record.cluster),
                .dynamic_shared = record.dynamic_shared,
                .grid = std::to_array(record.grid),
                .values = start.values};
  sum_for(m_kernels[start.kernel], key)
      .add(Timing::once(static_cast<std::int64_t>(record.end - record.start)));
}

void Totals::add_transfer(const cupti::TransferRecord& record) {
  const std::uint32_t correlation =
      record.kind == cupti::peer_copy ? record.peer_correlation : record.correlation;
  if (record.start == 0 || record.end < record.start) {
    ++m_unfinished;
  } else if (m_starts.start_of(correlation).is_wanted) {
    m_transfers[kind_of(record)].add({Timing::once(static_cast<std::int64_t>(record.end - record.start)),
                                      static_cast<std::int64_t>(record.bytes)});
  }
}

TimedLaunches Totals::launches_of(const Kernel& kernel, bool with_arguments) const {
  TimedLaunches launches;
  const auto sums = m_kernels.find(&kernel);
  if (sums == m_kernels.end()) {
    return launches;
  }
  const std::uint64_t given_up = kernel.given_up();
  for (const auto& [key, timing] : sums->second) {
    KernelLaunch launch{extent_of(key.block), extent_of(key.grid), extent_of(key.cluster),
                        key.dynamic_shared};
    for (std::size_t i = 0; with_arguments && key.values != nullptr && i < key.values->size(); ++i) {
      if ((*key.values)[i] != k_no_value && (given_up >> i & 1) == 0) {
        launch.arguments[static_cast<int>(i) + 1] = (*key.values)[i];
      }
    }
    launches[launch].add(timing);
  }
  return launches;
}

} // namespace kb::recorder
