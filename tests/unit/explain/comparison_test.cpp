#include "explain/comparison.hpp"

#include "explain/alignment.hpp"
#include "explain/source_texts.hpp"
#include "report/screens/explain.hpp"
#include "sass/programs.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

namespace sm86 = test::sm86;

/// Instruction N is on line N + 1.
KernelStudy study_of(std::initializer_list<std::string> instructions, std::string_view text = "") {
  SourceTexts sources;
  if (!text.empty()) {
    sources.emplace("k.cu", source_lines(text));
  }
  return study_kernel({.arch = "sm_86"}, sm86::numbered(sm86::kernel(sm86::program(instructions))), sources);
}

std::int64_t line_after(const LineAlignment& alignment, std::int64_t line) {
  return alignment.after({"k.cu", line}).value_or(Location()).line;
}

} // namespace

TEST_CASE("lines that were pushed down are known by their instructions, and are no change") {
  using namespace sm86;
  const KernelStudy before = study_of({load(2), load(3), add_floats(2, 2, 3), store(2), stop()});
  const KernelStudy after = study_of({nop(), nop(), load(2), load(3), add_floats(2, 2, 3), store(2), stop()});
  const LineAlignment alignment(before, after);
  for (std::int64_t line = 1; line <= 5; ++line) {
    CHECK(line_after(alignment, line) == line + 2);
  }
  const KernelChanges changes = compare_kernels(before, after);
  CHECK(changes.by_line);
  CHECK(changes.held.empty());
  CHECK(changes.mix.empty());
}

TEST_CASE("text tells apart lines with the same instructions") {
  using namespace sm86;
  const KernelStudy before = study_of({load(2), store(2), stop()}, "b = s[1];\ns[0] = b;\n}");
  const KernelStudy after = study_of({load(3), load(2), load(4), store(2), stop()},
                                     "a = s[0];\r\n  b = s[1];\r\nc = s[2];\r\ns[0] = b;\r\n}");
  CHECK(line_after(LineAlignment(before, after), 1) == 2);
}

TEST_CASE("the registers of a line that is gone keep its old number") {
  using namespace sm86;
  const KernelStudy before = study_of({load(2), set(3, 7), store(3), store(2), stop()});
  const KernelChanges changes = compare_kernels(before, study_of({load(2), store(2), stop()}));
  REQUIRE(changes.held.size() == 1);
  CHECK(changes.held[0].is_gone);
  CHECK(changes.held[0].what.line == Location{"k.cu", 2});
  CHECK(changes.held[0].before == 1);
}

TEST_CASE("annotated lines have their text, their live count and what they add to the peak") {
  using namespace sm86;
  const auto lines = annotate_lines(study_of({load(2), load(3), store(3), store(2), stop()}, "a\nb\n"));
  REQUIRE(lines.size() >= 4);
  REQUIRE(lines[0].held.size() == 1);
  CHECK(lines[0].held[0].registers == 1);
  CHECK(lines[0].held[0].text == "loaded and waiting to be used");
  CHECK(lines[1].text == "b");
  CHECK(lines[1].is_peak);
  CHECK(lines[1].live > lines[3].live);
  CHECK(!lines[2].text);
}

TEST_CASE("registers are spare only where a cap on the kernel would give them back") {
  using namespace sm86;
  KernelStudy study = study_of({load(2), store(2), stop()});
  const int peak = study.peak.value_or(LivePeak()).registers;
  study.kernel.registers = 40;
  CHECK(spare_registers(study) == 40 - peak - 2);
  KernelStudy spilling = study;
  spilling.kernel.spill_stores = 8;
  spilling.kernel.spill_loads = 8;
  CHECK(spare_registers(spilling) == 0);
  study.code.functions.push_back({.name = "compiled_on_its_own"});
  CHECK(spare_registers(study) == 0);
}

TEST_CASE("an unknown instruction leaves the live registers untold") {
  const KernelStudy study = study_of({sm86::bits(0, 0x7fff), sm86::stop()});
  CHECK(!study.hazards);
  Page page(Terminal{});
  explain_live_registers(page, study, {});
  CHECK(contains(page.take(), "Cannot tell"));
}

TEST_CASE("only a file that is named as a source is read") {
  CHECK(read_source(KB_TESTS_DIR "/kernels/tiny.cu"));
  CHECK(!read_source(KB_TESTS_DIR "/CMakeLists.txt"));
}

} // namespace kb
