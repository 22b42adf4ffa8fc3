#pragma once

#include "recorder/kernel.hpp"

#include <unordered_map>

namespace kb::recorder {

/// Tells an autotuner's trials from launches in earnest. Triton tries one candidate after another: it
/// launches each a few times, and then times it over and over, each time after a fill that clears the cache
/// and after an event. A run of launches of any other form is in earnest.
class Trials {
public:
  /// One of these is kept for all the kernels of a name.
  struct Contest {
    Kernel* candidate = nullptr;
    bool is_being_timed = false;
    bool is_fill = false;
  };

  Contest& contest_of(const std::string& symbol);
  void note_event() { m_is_after_event = true; }
  void note_launch(Contest& contest, Kernel& kernel);
  /// A run that is still going on when the profile is written is in earnest, unless it is being timed.
  bool is_only_tried(const Kernel& kernel) const;

private:
  std::unordered_map<std::string, Contest> m_contests;
  bool m_is_after_fill = false;
  bool m_is_after_event = false;
};

} // namespace kb::recorder
