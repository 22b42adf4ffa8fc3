#include "sass/held.hpp"

#include "sass/profile.hpp"
#include "sass/programs.hpp"
#include "sys/error.hpp"

#include <doctest/doctest.h>

#include <algorithm>

// Every count includes R1, the stack pointer.

namespace kb::test::sm86 {

namespace {

using Counts = std::vector<int>;

Counts live_counts(const std::string& code) {
  return sass::find_liveness({86, {kernel(code)}}).value().counts;
}

/// Each group as "registers kind line span loop".
std::vector<std::string> held_at_peak(const sass::Code& code) {
  std::vector<std::string> groups;
  for (const sass::Held& held : find_held(code, sass::find_liveness(code).value())) {
    const char* span = std::array{"brief", "before", "carried"}[static_cast<std::size_t>(held.span)];
    groups.push_back(sprint("{} {} {} {} {}", held.registers, name_of(held.kind),
                            held.line.value_or(Location()).line, span, held.loop.value_or(Location()).line));
  }
  std::ranges::sort(groups);
  return groups;
}

} // namespace

TEST_CASE("a register is live from its write to its last read") {
  CHECK(live_counts(program({set(2), set(3), add_floats(4, 2, 3), store(4), stop()})) ==
        Counts{2, 3, 4, 2, 1});
}

TEST_CASE("a register that a later pass reads is live through the whole loop") {
  CHECK(live_counts(program({set(2), store(2), nop(), jump_if(-3), stop()})) == Counts{2, 2, 2, 2, 1});
}

TEST_CASE("a guarded write ends a live range only with its twin") {
  const std::string head = program({set(2), nop(), when(true, set(2))});
  const std::string tail = program({store(2), stop()});
  CHECK(live_counts(head + tail)[1] == 2);
  CHECK(live_counts(head + when(false, set(2)) + tail)[1] == 1);
  CHECK(live_counts(head + test(255) + when(false, set(2)) + tail)[1] == 2);
}

TEST_CASE("a register is not live before its first write, even if that is guarded") {
  CHECK(live_counts(program({nop(), when(true, set(2)), when(true, store(2)), stop()})) ==
        Counts{1, 2, 2, 1});
}

TEST_CASE("live registers cannot be told past an unknown instruction") {
  CHECK_FALSE(sass::find_liveness({86, {kernel(program({bits(0, 0x7000), stop()}))}}));
}

TEST_CASE("a call counts what is kept across it and what the callee needs") {
  const std::string caller = program({set(10), set(2), set(3), call(2), store(10), stop()});
  const std::string code = caller + program({set(4), set(5), store(4), store(5), return_to(2)});
  const sass::Section section{86, code, {{"k", 0, caller.size(), false, true}, {"f", caller.size(), 80}}};
  sass::Code both = numbered(read_function(section, section.symbols[0]));
  both.functions.push_back(read_function(section, section.symbols[1]));
  REQUIRE(both.functions[0].calls.at(0).name == "f");
  CHECK(sass::find_liveness(both).value().lower_bound);
  both.functions[0].calls[0].callee = 1;
  CHECK_FALSE(sass::find_liveness(both).value().lower_bound);
  CHECK(sass::find_liveness(both).value().counts == Counts{2, 3, 4, 6, 2, 1});
  CHECK(std::ranges::count(held_at_peak(both), "2 callee 4 brief 0") == 1);
}

TEST_CASE("what is held at the peak is traced through copies to the line that made it") {
  const sass::Code code = numbered(kernel(program({
      load(2),             // 1: kept through the loop, as a copy
      copy(3, 2),          // 2
      set(4),              // 3: the window, which starts as zero
      set(5),              // 4: the counter
      add_floats(6, 3, 4), // 5: the loop starts
      load(7),             // 6
      store(6),            // 7
      copy(4, 7),          // 8
      increment(5),        // 9
      jump_if(-6),         // 10
      stop(),
  })));
  CHECK(held_at_peak(code) == std::vector<std::string>{"1 computed 5 brief 0", "1 loaded 1 before 10",
                                                       "1 loaded 6 carried 10", "1 loop counter 9 carried 10",
                                                       "1 stack pointer 0 brief 0"});
  const sass::Function& function = code.functions[0];
  CHECK(live_by_line(function, sass::find_liveness(code).value()).at(4).live == 5);
  const auto shared = static_cast<std::size_t>(sass::Category::shared_memory);
  CHECK(find_mix(function).in_loops[shared] == 2);
  CHECK(find_mix(function).outside_loops[shared] == 1);
}

TEST_CASE("a value that is used as an address is held as one") {
  const auto groups = held_at_peak(numbered(kernel(program({load(2), load(3, 2), store(3), stop()}))));
  CHECK(groups.at(0) == "1 address 1 brief 0");
}

} // namespace kb::test::sm86
