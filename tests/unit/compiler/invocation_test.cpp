#include "compiler/depfile.hpp"
#include "compiler/invocation.hpp"
#include "compiler/options_file.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

Invocation understood(const std::string& command) {
  return parse_invocation(split_launch(split_options(command)), "/work");
}

} // namespace

TEST_CASE("options files split as nvcc splits them") {
  CHECK(split_options("a \"b c\"\r\n'd e' f\\ g \"h\\\"i\" \"\"") ==
        Argv{"a", "b c", "'d", "e'", "f g", "h\"i", ""});
}

TEST_CASE("the compiler is found behind its launchers") {
  CHECK(split_launch({"env", "A=1", "ccache", "/opt/nvcc-12.4", "-ccbin", "clang++"}).launchers.size() == 3);
  CHECK(split_launch({"ccache", "my-compiler", "a.cu"}).tool == Tool::nvcc);
  CHECK(split_launch({"env", "ccache", "g++", "-x", "c++", "a.cu"}).tool == Tool::other);
  CHECK(split_launch({"c++", "main.o", "-o", "nvcc"}).tool == Tool::other);
}

TEST_CASE("an option's value is never taken for an input") {
  const Invocation invocation =
      understood("nvcc -include x.cu -MT y.o -Xlinker z.a -lineinfo -MD -c src/k.cu -odir out");
  REQUIRE(invocation.outputs.size() == 1);
  CHECK(invocation.outputs[0].path == "/work/out/k.o");
  CHECK(invocation.outputs[0].depfile == "/work/out/k.d");
  CHECK(invocation.link_inputs.empty());
}

TEST_CASE("only a device link gets a second argument") {
  CHECK(measuring_command(understood("nvcc k.cu")).back() == "-Xptxas=-v");
  CHECK(measuring_command(understood("nvcc -dc k.cu")).back() == "-Xptxas=-v");
  CHECK(measuring_command(understood("nvcc -rdc true k.cu")).back() == "-Xnvlink=-v");
  CHECK(measuring_command(understood("nvcc -dlink k.o")).back() == "-Xnvlink=-v");
  CHECK_FALSE(understood("nvcc -v k.cu").shows_ptxas);
  CHECK_FALSE(understood("nvcc -dc --resource-usage k.cu").shows_ptxas);
}

TEST_CASE("a path added to a depfile is read back, and stays out if make would run it") {
  const std::string text =
      depfile_with("k.o : k.cu \\\n  a\\ b.h\n\na\\ b.h:\n", {"/my $dir/#1.toml", "/x;touch y"});
  CHECK(depfile_inputs(text) == Argv{"k.cu", "a b.h", "/my $dir/#1.toml"});
}

} // namespace kb
