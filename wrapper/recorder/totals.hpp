#pragma once

#include "recorder/starts.hpp"

namespace kb::recorder {

/// The sums of CUPTI's records. Calls must not overlap.
class Totals {
public:
  explicit Totals(Starts& starts) : m_starts(starts) {}

  void add(const cupti::Kind& record);
  /// Tries again with the records that came before their kernels were known. True if that added any.
  bool add_early_records();

  /// Those of one kernel. Launches that differ only in arguments that have been given up are one.
  TimedLaunches launches_of(const Kernel& kernel, bool with_arguments) const;
  const std::map<std::string_view, Transfers>& transfers() const { return m_transfers; }
  /// Kernels that were launched outside graphs and have ended, wanted or not.
  std::int64_t ended_launches() const { return m_ended_launches; }
  /// Work that was still under way when its record was taken.
  std::int64_t unfinished() const { return m_unfinished + std::ssize(m_early); }

private:
  struct Key {
    std::array<std::int32_t, 3> block{};
    std::array<std::uint32_t, 3> cluster{};
    std::int32_t dynamic_shared = 0;
    std::array<std::int32_t, 3> grid{};
    const Values* values = nullptr;

    auto operator<=>(const Key&) const = default;
  };
  using Sums = std::map<Key, Timing>;

  void add_kernel(const cupti::KernelRecord& record);
  void add_transfer(const cupti::TransferRecord& record);
  static Timing& sum_for(Sums& sums, Key key);

  Starts& m_starts;
  std::unordered_map<const Kernel*, Sums> m_kernels;
  std::map<std::string_view, Transfers> m_transfers;
  std::vector<cupti::KernelRecord> m_early;
  std::int64_t m_ended_launches = 0;
  std::int64_t m_unfinished = 0;
};

} // namespace kb::recorder
