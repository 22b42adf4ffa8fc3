#include "model/measurements.hpp"
#include "model/pattern.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

bool pattern_matches(std::string_view pattern, std::string_view name) {
  return Pattern(pattern).matches(MatchableName(name));
}

} // namespace

TEST_CASE("names lose what changes from one build to the next") {
  CHECK(demangle("_ZN4blas4gemmIfLj128EEEvPf") == "blas::gemm<float, 128u>(float*)");
  CHECK(demangle("f") == "f");
  CHECK(demangle("_Z5heavyPf$2") == "heavy(float*)");
  CHECK(demangle("__nv_static_25__037cce03_4_x_cu__Z3runPf__Z8static_kPf") == "static_k(float*)");
  CHECK(demangle("_ZL8static_kPf__intern__5d6f") == "static_k(float*)");
  CHECK(identity(demangle("_ZN3ns136_GLOBAL__N__037cce03_4_x_cu__Z3runPf1kEPf")) == "ns1::k(float*)");
  CHECK(demangle("_ZN3cub20_V_300200_SM_800_9001kEv") == "cub::k()");
  CHECK(demangle("_ZN6thrust23THRUST_200802_SM_800_NS1kEv") == "thrust::k()");
  CHECK(demangle("_Zbroken") == "_Zbroken");
}

TEST_CASE("a symbol that doubles at every step is demangled only while that is affordable") {
  const auto doubling = [](std::size_t steps) {
    const std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string symbol = "_Z1f1PIiiE";
    for (const char last : digits.substr(0, steps)) {
      symbol += std::string("S_IS") + last + "_S" + last + "_E";
    }
    return symbol;
  };
  CHECK(demangle(doubling(1)) == "f(P<int, int>, P<P<int, int>, P<int, int>>)");
  CHECK(demangle(doubling(12)).size() > 100000);
  CHECK(demangle(doubling(36)) == doubling(36));
}

TEST_CASE("a mangled name and c++filt's text for it give one name") {
  CHECK(demangle("_Z5visitIZ4stepPfEUliE0_EvT_") ==
        demangle("void visit<step(float*)::{lambda(int)#2}>(step(float*)::{lambda(int)#2})"));
  CHECK(demangle("_Z1fI1AI1BIiEEEvv") == demangle("void f<A<B<int> > >()"));
}

TEST_CASE("a pattern matches from the start or any scope, up to a boundary") {
  const std::string_view name = "blas::gemm<float, 128u>(float const*, unsigned int)";
  for (const char* pattern :
       {"gemm", "blas::gemm", "::blas::gemm", "blas::*", "*mm", "gemm<float, *>", "gemm<float,128>",
        "gemm<*>(float const\\*, unsigned int)", "gemm<*>(const float \\*, *)", " gemm ",
        "void blas::gemm<float, (unsigned int)128>", "*"}) {
    CHECK_MESSAGE(pattern_matches(pattern, name), pattern);
  }
  for (const char* pattern : {"emm", "gem", "blas", "las::gemm", "gemm<double, *>", "gemm<float, 12>",
                              "gemm<*>(float\\*, *)", "Gemm"}) {
    CHECK_MESSAGE(!pattern_matches(pattern, name), pattern);
  }
  CHECK_FALSE(pattern_matches("gemm", "sgemm(float*)"));
  CHECK_FALSE(pattern_matches("gemm", "apply<blas::gemm>(blas::gemm)"));
  CHECK_FALSE(pattern_matches("f(int\\*)", "f(int, int)"));
  CHECK(pattern_matches("ns::k", "ns::(anonymous namespace)::k(int)"));
  CHECK(pattern_matches("cub::CUB_200802_SM_800::k", "cub::k(int)"));
}

TEST_CASE("a short name fits its width, and a suggested pattern matches its kernel") {
  std::string nested = "int";
  for (int depth = 0; depth < 60; ++depth) {
    nested.insert(0, "tile<float*, ").append(">");
    for (const std::string& name :
         {"ns::k<" + nested + ">(char*)", std::string(depth * 5 + 1, 'k') + "<int*>()",
          "k<run(" + nested + ")::{lambda(int*)#1}>(int)"}) {
      CHECK(pattern_matches(pattern_for(name), name));
      CHECK(pattern_matches(pattern_for(name, true), name));
      CHECK(short_name(name, 40).size() <= 40 + 2 * 8); // An ellipsis is three bytes wide.
    }
  }
}

TEST_CASE("source patterns") {
  CHECK(matches_path("src/attn/**", "src/attn/deep/fwd.cu"));
  CHECK(matches_path("./src/attn/", "src/attn/fwd.cu"));
  CHECK(matches_path("**/fwd.cu", "fwd.cu"));
  CHECK(matches_path("src/**/*.cu", "src/a/b/c.cu"));
  CHECK_FALSE(matches_path("src/*.cu", "src/a/b.cu"));
  CHECK_FALSE(matches_path("src/attn", "src/attention/fwd.cu"));
}

TEST_CASE("numbers in names sort by value") {
  CHECK(natural_less("sm_90", "sm_100"));
  CHECK(natural_less("sm_90", "sm_90a"));
  CHECK(natural_less("12.9", "12.10"));
  CHECK_FALSE(natural_less("13.0", "12.10"));
}

} // namespace kb

TEST_CASE("a template argument is read as a number, however it is written") {
  const std::string_view name = "ns::k<pair<int, 3>, 128u, (short)64, true, 32ul>(float*, tile<9>)";
  CHECK(template_argument(name, 2) == 128);
  CHECK(template_argument(name, 3) == 64);
  CHECK(template_argument(name, 5) == 32);
  for (const int position : {1, 4, 6}) {
    CHECK(!template_argument(name, position));
  }
  CHECK(!template_argument("plain(tile<9>)", 1));
}
