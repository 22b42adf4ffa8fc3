#include "report/page.hpp"

#include <doctest/doctest.h>

namespace kb {

TEST_CASE("a page wraps prose under its lead, and leaves a line to paste whole") {
  Page page(Terminal{.width = 30});
  page.heading("Next");
  page.bullet("one two three four five six seven eight");
  page.line("  kernel-budget tune 'a long name' build");
  CHECK(page.take() ==
        "Next\n  - one two three four five\n    six seven eight\n  kernel-budget tune 'a long name' build\n");
}

} // namespace kb
