#include "recorder/trials.hpp"

namespace kb::recorder {

Trials::Contest& Trials::contest_of(const std::string& symbol) {
  const bool is_fill = symbol.find("FillFunctor") != std::string::npos; // PyTorch's zero_()
  return m_contests.try_emplace(symbol, Contest{.is_fill = is_fill}).first->second;
}

void Trials::note_launch(Contest& contest, Kernel& kernel) {
  if (contest.candidate != &kernel) {
    if (contest.candidate != nullptr && !contest.is_being_timed) {
      contest.candidate->ran_in_earnest = true;
    }
    contest.candidate = &kernel;
    contest.is_being_timed = false;
  }
  if (m_is_after_fill && m_is_after_event) {
    contest.is_being_timed = true;
  } else if (contest.is_being_timed) {
    kernel.ran_in_earnest = true;
  }
  m_is_after_fill = contest.is_fill;
  m_is_after_event = false;
}

bool Trials::is_only_tried(const Kernel& kernel) const {
  const auto contest = m_contests.find(kernel.symbol);
  if (kernel.ran_in_earnest || contest == m_contests.end()) {
    return false;
  }
  return contest->second.candidate != &kernel || contest->second.is_being_timed;
}

} // namespace kb::recorder
