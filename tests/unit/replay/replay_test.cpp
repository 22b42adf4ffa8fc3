#include "replay/replay.hpp"

#include "sys/error.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

Replay replay_of(Argv arguments, const ExtraFlags& extra = {}, const std::string& compiler = "nvcc") {
  const fs::path source = KB_TESTS_DIR "/kernels/tiny.cu";
  arguments.insert(arguments.begin(), {compiler, "-c", source});
  return plan_replay({"tiny.cu", "", source, {arguments, "/build", extra}}, source, "sm_80");
}

} // namespace

TEST_CASE("a replay keeps what shapes device code, however it is spelt") {
  const Replay replay = replay_of({"-D", "A=\"x y\"", "--include-path=a,../b", "--std", "c++17", "-Xcompiler",
                                   "-fPIC,-Wall", "--fmad", "false", "-Xptxas",
                                   "--register-usage-level 8,-O2,-v", "-dc", "-o", "x.o", "-MD", "--keep"},
                                  {.append = "-lineinfo"});
  CHECK(replay.front_end ==
        Argv{"-DA=\"x y\"", "-I", "/build/a", "-I", "/b", "-std=c++17", "-Xcompiler=-fPIC"});
  CHECK(replay.code_generation ==
        Argv{"-fmad=false", "-lineinfo", "-Xptxas=-regUsageLevel=8", "-Xptxas=-O2", "-rdc=true"});
  CHECK(replay.dropped.empty());
}

TEST_CASE("a replay drops what it does not know") {
  const Replay replay =
      replay_of({"-Xcompiler=-fplugin=x.so,-specs=x,@x", "-Xptxas=-o=x", "-Xcicc", "-y", "--run"});
  CHECK(replay.front_end.empty());
  CHECK(replay.code_generation.empty());
  CHECK(replay.dropped == Argv{"-fplugin=x.so", "-specs=x", "@x", "-Xcicc -y", "-o=x"});
}

TEST_CASE("a replay refuses values that would not stay text") {
  for (const char* argument : {"-DA=$B", "-DA=`b`", "-DA=\\\\\"", "-DA=\\", "-D@file", "-DA,\\@file",
                               "-DA=\n", "-Ia\"b", "-include=@file", "-std=c++17;b", "-Xptxas=-O3&b"}) {
    CAPTURE(argument);
    CHECK_THROWS_AS(replay_of({argument}), Error);
  }
  CHECK_THROWS_AS(replay_of({}, {.prepend = "-DA=$B"}), Error);
}

TEST_CASE("a replay is only for what nvcc compiles to machine code") {
  CHECK_THROWS_AS(replay_of({}, {}, "clang++"), Error);
  CHECK_THROWS_AS(replay_of({"-dlto"}), Error);
}

TEST_CASE("a replay starts from the virtual architecture that the build used") {
  CHECK(replay_of({"-arch=all-major"}).virtual_arch == "compute_80");
  CHECK(replay_of({"-arch=compute_75", "-code=sm_80"}).virtual_arch == "compute_75");
  CHECK(replay_of({"-gencode=arch=compute_90,code=sm_90", "-gencode", "arch=compute_70,code=[sm_75,sm_80]"})
            .virtual_arch == "compute_70");
}

} // namespace kb
