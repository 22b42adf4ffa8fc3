#include "baseline/lock_comments.hpp"
#include "baseline/lock_file.hpp"
#include "store/roots.hpp"
#include "support.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace kb {

using namespace test;

TEST_CASE("a damaged baseline is refused with its line") {
  const std::pair<const char*, const char*> cases[] = {
      {"# title\nversion 4\nend\n", "lock:2: version 4 is from a newer kernel-budget"},
      {"version 3\n<<<<<<< ours\nend\n", "lock:2: it has merge conflict markers"},
      {"<<<<<<< ours\nversion 3\nend\n", "lock:1: it has merge conflict markers"},
      {"registers\n", "lock:1: expected 'version 3'"},
      {"version 1\n[a.cu]\nsm_90 13.0 - hazards=v1,cost:5 kernel k\nend", "lock:3: expected a figure"},
      {"version 2\n[a.cu]\nsm_90 13.0 - hazards=many kernel k\nend", "lock:3: expected hazards such as"},
      {"version 2\n[a.cu]\nsm_90 13.0 - registerz=4 kernel k\nend",
       "lock:3: the row has 'registerz=4' but no registers"},
      {"version 1\n[a.cu]\nsm_90 13.0 - registers=4", "lock:3: the last line should be 'end'"},
      {"version 1\nsm_90 13.0 - kernel k\nend", "lock:2: expected a source in brackets"},
      {"version 1\n[a.cu]\nsm_90 13.0 - registers=many kernel k\nend", "lock:3: expected a figure"},
      {"version 1\n[a.cu]\nsm_90 13.0\nend", "lock:3: expected a figure"},
      {"version 1\n[a.cu]\nsm_90 13.0 - kernel k%\nend", "lock:3: '%' should be followed"},
  };
  for (const auto& entry : cases) {
    const std::string error = error_of([&] { parse_baseline(entry.first, "lock"); });
    CHECK_MESSAGE(contains(error, entry.second), error);
  }
}

TEST_CASE("a row keeps its hazards, and the facts of a later version") {
  const std::string row = "sm_90 13.0 - registers=4 spill_stores=0 spill_loads=0 stack=0 shared_memory=0 "
                          "launch_bound=256 tensor_memory=128 "
                          "hazards=v1,cost:100 hazards=v1,cost:900,fp64:80 advisories=C7510,C7517 "
                          "unchecked=pointer_call,shared_row tiles=4,8 code=0123abcd later=4x4 kernel k\n";
  const Baseline rows = parse_baseline("version 3\n[a.cu]\n" + row + "end\n", "lock");
  CHECK(rows.at(0).hazards.size() == 2);
  CHECK(contains(baseline_text(rows), row));
}

TEST_CASE("comments stay before their lines, or before the next that is left") {
  const std::string earlier = "# top\nversion 2\n# block\n[a.cu]\n# of f\nsm_90 13.0 - registers=4 kernel f\n"
                              "# of g\nsm_90 13.0 - registers=4 kernel g\n# last\nend\n";
  const std::string text =
      "version 3\n\n[a.cu]\nsm_90 13.0 - registers=1 kernel e\nsm_90 13.0 - registers=9 kernel f\n\nend\n";
  const std::string kept = with_comments_of(text, earlier);
  CHECK(kept == "# top\nversion 3\n\n# block\n[a.cu]\nsm_90 13.0 - registers=1 kernel e\n# of f\n"
                "sm_90 13.0 - registers=9 kernel f\n\n# of g\n# last\nend\n");
  CHECK(with_comments_of(kept, earlier) == kept);
  CHECK(with_comments_of(text, earlier, earlier) == text);
}

TEST_CASE("a large baseline keeps its order, and its first damaged line is the one named") {
  constexpr int count = 40'000;
  std::string text = "version 1\n";
  for (int i = 0; i < count; ++i) {
    text += sprint("{}sm_90 13.0 - registers={} kernel k\n", i % 1000 == 0 ? sprint("[{}.cu]\n", i) : "", i);
  }
  text += "end\n";
  const Baseline rows = parse_baseline(text, "lock");
  REQUIRE(rows.size() == count);
  CHECK(std::ranges::all_of(rows, [&](const BaselineRow& row) {
    const auto i = &row - rows.data();
    return row.source == sprint("{}.cu", i / 1000 * 1000) && row.figures[MetricId::registers].value == i;
  }));
  const std::string damaged = replace_all(replace_all(text, "=20479 ", "=x "), "=20480 ", "=y ");
  CHECK(error_of([&] { parse_baseline(damaged, "lock"); }).starts_with("lock:20502: "));
}

TEST_CASE("a compile finds every block of its source, and nothing that only looks like one") {
  const std::string text =
      "version 1\n[a.cu]\nsm_90 13.0 - kernel first\n [a.cu] \r\nsm_90 13.0 - kernel second\n"
      "[b.cu]\nsm_90 13.0 - kernel j\n# [a.cu]\nsm_90 13.0 - kernel k<[a.cu]>\nsm_90 13.0 - kernel l\n"
      "  [a.cu]\nsm_90 13.0 - kernel third\n[c.cu]\nsm_90 13.0 - kernel m\nsm_90 13.0 - kernel n\nend\n";
  const Baseline rows = parse_blocks(text, "lock", {"a.cu"});
  REQUIRE(rows.size() == 3);
  CHECK(rows[0].name == "first");
  CHECK(rows[1].name == "second");
  CHECK(rows[2].name == "third");
}

TEST_CASE("paths are stored so that they read the same in any checkout") {
  const Roots roots{"/checkout/ci", "/checkout/out"};
  CHECK(roots.portable("/checkout/ci/./k.cu", working_tree()) == "k.cu");
  CHECK(roots.portable("/checkout/src/k.cu", working_tree()) == "../src/k.cu");
  CHECK(roots.portable("/checkout/out/gen/k.cu", working_tree()) == "<build>/gen/k.cu");
  CHECK(roots.portable("/toolkit/include/cub.cuh", working_tree()) == "/toolkit/include/cub.cuh");
  CHECK(roots.locate("<build>/gen/k.cu") == "/checkout/out/gen/k.cu");
  CHECK(Roots{"/checkout", "/checkout"}.portable("/checkout/k.cu", working_tree()) == "k.cu");
}

} // namespace kb
