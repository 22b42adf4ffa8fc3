#include "sys/process.hpp"

#include "support.hpp"

#include <doctest/doctest.h>

namespace kb {

TEST_CASE("a program that cannot start is an error, and one that fails is not") {
  CHECK(test::error_of([] { run_captured({"/no/such/program"}); }) ==
        "/no/such/program: cannot run it: No such file or directory");
  const Captured result =
      run_captured({"/bin/sh", "-c", "echo $WORD in $PWD; exit 127"}, "/", {{"WORD", "here"}});
  CHECK(result.exit.code == 127);
  CHECK(result.output == "here in /\n");
}

} // namespace kb
