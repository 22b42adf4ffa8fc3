#include "sys/process.hpp"

#include "support.hpp"
#include "sys/parallel.hpp"

#include <doctest/doctest.h>

#include <csignal>

namespace kb {

TEST_CASE("a program that cannot start is an error, and one that fails is not") {
  CHECK(test::error_of([] { run_captured({"/no/such/program"}); }) ==
        "/no/such/program: cannot run it: No such file or directory");
  const Captured result =
      run_captured({"/bin/sh", "-c", "echo $WORD in $PWD; exit 127"}, "/", {{"WORD", "here"}});
  CHECK(result.exit.code == 127);
  CHECK(result.output == "here in /\n");
  CHECK(test::error_of([] { run_captured({"true"}, "/no/such/folder"); }) ==
        "true: cannot run it in /no/such/folder: No such file or directory");
}

TEST_CASE("a program's two streams stay apart, however much it prints") {
  const Captured result = run_captured({"sh", "-c", "head -c 300000 /dev/zero >&2; echo out; kill -TERM $$"});
  CHECK(result.output == "out\n");
  CHECK(result.errors.size() == 300000);
  CHECK(result.exit.signal == SIGTERM);
}

TEST_CASE("a captured command ends with its program, though a daemon holds its streams") {
  const Captured result = run_captured({"sh", "-c", "sleep 100000 & echo $!"});
  CHECK(kill(static_cast<pid_t>(parse_integer(trim(result.output)).value()), SIGKILL) == 0);
}

TEST_CASE("a script with no #! line is given to the shell") {
  const TemporaryDirectory folder;
  const fs::path script = folder.path() / "script";
  write_file(script, "echo ran $1\n");
  fs::permissions(script, fs::perms::owner_all);
  CHECK(run_captured({script, "it"}).output == "ran it\n");
}

TEST_CASE("programs start on several threads at once") {
  std::vector<std::string> outputs(40);
  parallel_for(outputs.size(), [&](std::size_t i) { outputs[i] = run_captured({"echo", "word"}).output; });
  CHECK(outputs == std::vector<std::string>(40, "word\n"));
}

} // namespace kb
