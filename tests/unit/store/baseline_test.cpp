#include "store/baseline.hpp"
#include "store/roots.hpp"
#include "support.hpp"

#include <doctest/doctest.h>

namespace kb {

using namespace test;

TEST_CASE("a damaged baseline is refused with its line") {
  const std::pair<const char*, const char*> cases[] = {
      {"# title\nversion 2\nend\n", "lock:2: version 2 is from a newer kernel-budget"},
      {"registers\n", "lock:1: expected 'version 1'"},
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

TEST_CASE("paths are stored so that they read the same in any checkout") {
  const Roots roots{"/checkout/ci", "/checkout/out"};
  CHECK(roots.portable("/checkout/ci/./k.cu") == "k.cu");
  CHECK(roots.portable("/checkout/src/k.cu") == "../src/k.cu");
  CHECK(roots.portable("/checkout/out/gen/k.cu") == "<build>/gen/k.cu");
  CHECK(roots.portable("/toolkit/include/cub.cuh") == "/toolkit/include/cub.cuh");
  CHECK(roots.locate("<build>/gen/k.cu") == "/checkout/out/gen/k.cu");
  CHECK(Roots{"/checkout", "/checkout"}.portable("/checkout/k.cu") == "k.cu");
}

} // namespace kb
