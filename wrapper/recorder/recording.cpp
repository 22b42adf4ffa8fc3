#include "recorder/recording.hpp"

#include "recorder/files.hpp"
#include "recorder/protocol.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <thread>

namespace kb::recorder {

namespace {

using namespace std::chrono_literals;

constexpr std::size_t k_buffer_bytes = std::size_t{1} << 20;
constexpr auto k_save_period = 250ms;
/// Saving may take one part in this many of the program's time.
constexpr int k_time_per_save = 200;
/// So much of that time can be saved up, for a program that does little and ends abruptly.
constexpr auto k_most_credit = 2s;

constexpr const char* k_cut_short =
    "a process was killed, called _exit or was still running, so its last launches may be missing";
constexpr const char* k_still_busy =
    "a process ended while the GPU was still at work; have it synchronise before it exits";
constexpr const char* k_records_taken =
    "CUPTI gave no record of some launches. Another profiler in the process may have taken them; run the "
    "command without it (Nsight, torch.profiler, Proton or JAX's)";

std::string file_in(const std::string& folder) {
  return folder + "/" + process_name() + ".json";
}

/// The program's signals must not come to a thread of ours, which inherits the mask.
void start_quiet_thread(const std::function<void()>& work) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  try {
    std::thread(work).detach();
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): we still save when the program waits
                                       // or ends
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

} // namespace

Recording::Recording()
    : modules(setting(k_profile_variable) + "/" + k_code_folder), m_process(getpid()),
      m_public_file(file_in(setting(k_profile_variable) + "/" + k_parts_folder)),
      m_private_file(setting(k_private_variable).empty() ? "" : file_in(setting(k_private_variable))),
      m_standing{.incomplete = k_cut_short} {}

Recording& Recording::instance() {
  static Recording& recording = *new Recording;
  return recording;
}

void Recording::give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(k_buffer_bytes));
  *size = *buffer == nullptr ? 0 : k_buffer_bytes;
  *most_records = 0;
}

void Recording::take_buffer(Handle, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
  Recording& self = instance();
  try {
    const std::lock_guard lock(self.m_mutex);
    for (const cupti::Kind* record = nullptr; self.cupti.next_record(buffer, used, &record) == 0;) {
      self.m_totals.add(*record);
      self.m_is_changed = true;
    }
  } catch (const std::exception& error) {
    self.note_problem(error.what());
  }
  std::free(buffer);
}

void Recording::start() {
  cupti.require(cupti.register_buffers(give_buffer, take_buffer), "take our buffers");
  for (const cupti::Kind kind : {cupti::kernel, cupti::copy, cupti::fill, cupti::peer_copy}) {
    cupti.require(cupti.enable_activity(kind), "trace the GPU's work");
  }
  write();
  std::atexit([] { instance().finish(); });
  start_quiet_thread([this] { save_now_and_then(); });
}

void Recording::note_problem(const std::string& problem) {
  std::unique_lock lock(m_mutex);
  if (m_standing.problem.empty()) {
    m_standing.problem = problem;
    m_is_changed = true;
    lock.unlock();
    write();
  }
}

void Recording::note_kernel() {
  std::unique_lock lock(m_mutex);
  if (!std::exchange(m_standing.has_kernels, true)) {
    m_is_changed = true;
    lock.unlock();
    write();
  }
}

void Recording::save_now_and_then() {
  for (;;) {
    std::this_thread::sleep_for(k_save_period);
    save_if_cheap();
  }
}

void Recording::save_if_cheap() {
  const std::unique_lock turn(m_saving, std::try_to_lock);
  const Clock::time_point begun = Clock::now();
  if (!turn || m_is_finished || begun < m_next_save) {
    return;
  }
  cupti.flush(0);
  write();
  m_next_save = std::max(m_next_save, begun - k_most_credit) + (Clock::now() - begun) * k_time_per_save;
}

void Recording::finish() {
  // A forked child has our memory, but not the GPU. A signal's handler may call exit() while we hold a lock.
  if (getpid() != m_process || is_in_callback) {
    return;
  }
  const std::lock_guard turn(m_saving);
  m_is_finished = true;
  const std::int64_t expected = launches; // Other threads may go on launching.
  cupti.flush(1);
  {
    const std::lock_guard lock(m_mutex);
    m_totals.add_early_records();
    m_standing.incomplete = m_totals.unfinished() > 0 ? k_still_busy : "";
    if (m_totals.ended_launches() + m_totals.unfinished() < expected && m_standing.problem.empty()) {
      m_standing.problem = k_records_taken;
    }
    m_is_changed = true;
  }
  write();
}

void Recording::write() {
  const std::lock_guard lock(m_mutex);
  try {
    m_is_changed |= m_totals.add_early_records();
    if (std::exchange(m_is_changed, false)) {
      replace_file(m_public_file, part_text(starts, m_totals, m_standing, false));
      if (!m_private_file.empty()) {
        replace_file(m_private_file, part_text(starts, m_totals, m_standing, true));
      }
    }
  } catch (const std::bad_alloc&) {
    m_is_changed = true; // The file stays as it was, and says that it is incomplete.
  }
}

} // namespace kb::recorder
