#pragma once

#include "recorder/part.hpp"

#include <chrono>

namespace kb::recorder {

/// The recording of this process. There is one, and it is never destroyed: the program's threads may call us
/// while the process ends.
class Recording {
public:
  static Recording& instance();

  /// Has CUPTI hand over its records, and saves them from now until the process ends.
  void start();
  /// Stops nothing, but `kernel-budget profile` will report it as an error.
  void note_problem(const std::string& problem);
  /// From the first one on, the process counts, and so does its sudden end.
  void note_kernel();
  /// The program has waited for the GPU, so this is a good time to save, if there is time to spare.
  void save_if_cheap();

  static inline thread_local bool is_in_callback = false;
  cupti::Api cupti;
  Modules modules;
  Starts starts{modules};
  std::atomic<std::int64_t> launches = 0; ///< Those that succeeded, outside graphs.

private:
  using Clock = std::chrono::steady_clock;

  Recording();
  static void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void take_buffer(Handle, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used);
  void save_now_and_then();
  void finish();
  void write();

  const int m_process;
  const std::string m_public_file;
  const std::string m_private_file;

  std::mutex m_saving; ///< Held from a flush to the end of its writing. It guards the next two.
  Clock::time_point m_next_save;
  bool m_is_finished = false;

  std::mutex m_mutex; ///< Guards the rest.
  Totals m_totals{starts};
  Standing m_standing;
  bool m_is_changed = true;
};

} // namespace kb::recorder
