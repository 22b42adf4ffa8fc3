#include "labels/labels.hpp"
#include "model/pattern.hpp"
#include "sys/text.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

namespace kb {

namespace {

using NameList = std::vector<std::string>;

Labels labels_among(const NameList& names) {
  Labels labels;
  for (const std::string& name : names) {
    labels.add(name);
  }
  return labels;
}

NameList labels_at(std::size_t width, const NameList& names) {
  const Labels labels = labels_among(names);
  NameList result;
  for (const std::string& name : names) {
    result.push_back(labels.of(name, width));
  }
  return result;
}

NameList names_matching(const std::string& text, const NameList& names) {
  const Pattern pattern(text);
  NameList found;
  std::ranges::copy_if(names, std::back_inserter(found),
                       [&](const std::string& name) { return pattern.matches(MatchableName(name)); });
  return found;
}

std::string random_argument(std::mt19937& random, int depth) {
  const NameList leaves{"float",     "float*",     "float const*",  "unsigned int",          "128",
                        "128u",      "(int)64",    "(short)4",      "(ns::Mode)1",           "true",
                        "ns::größe", "other::Row", "void (*)(int)", "run()::{lambda(int)#2}"};
  if (depth == 0 || random() % 3 != 0) {
    return leaves[random() % leaves.size()];
  }
  NameList arguments(1 + random() % 3);
  std::ranges::generate(arguments, [&] { return random_argument(random, depth - 1); });
  return sprint("{}<{}>", random() % 2 == 0 ? "ns::Tile" : "other::Tile", join(arguments, ", "));
}

NameList random_names(std::mt19937& random) {
  const NameList bases{"k",
                       "ns::k",
                       "other::deep::k",
                       "Outer<int>::k",
                       "a_name_that_is_too_long_for_most_columns",
                       "a_name_that_is_as_long_for_most_columns",
                       "one_more_long_name_with_its_own_ends"};
  const NameList parameters{"()", "(float*)", "(float*, int)"};
  std::set<std::string> names;
  for (int i = 0; i < 40; ++i) {
    NameList arguments(random() % 4);
    std::ranges::generate(arguments, [&] { return random_argument(random, 2); });
    const std::string& base = bases[random() % bases.size()];
    const std::string list = arguments.empty() ? "" : sprint("<{}>", join(arguments, ", "));
    names.insert(base + list + parameters[random() % parameters.size()]);
  }
  return {names.begin(), names.end()};
}

} // namespace

TEST_CASE("a label that fits is the whole name, with parameters only for an overload") {
  CHECK(labels_at(100, {"ns::gemm<float, 64>(float*)", "ns::gemm<float, 128>(float*)"}) ==
        NameList{"ns::gemm<float, 64>", "ns::gemm<float, 128>"});
  CHECK(labels_at(100, {"fill(float*)", "fill(int*)", "(anonymous namespace)::copy(int*)"}) ==
        NameList{"fill(float*)", "fill(int*)", "copy"});
}

TEST_CASE("a long label has its arguments in plain form") {
  const std::string pack = "float const*, float const*, float const*";
  const NameList names{"ns::k<&ns::add(float, float), ns::Shape<8, 8, 8>, " + pack + ">()",
                       "ns::k<&ns::mul(float, float), (int)4, ns::run(int)::{lambda(int)#2}>()"};
  CHECK(labels_at(60, names) ==
        NameList{"k<add, Shape<8, 8, 8>, float const* ×3>", "k<mul, 4, run::{lambda#2}>"});
}

TEST_CASE("instances that differ in the length of a pack show that length") {
  const std::string start = "ns::k<ns::Add<float>, ns::RowMajor, float const*";
  CHECK(labels_at(30, {start + ">()", start + ", float const*>()"}) ==
        NameList{"k<…, float const*>", "k<…, float const* ×2>"});
}

TEST_CASE("a label that is still too long keeps the arguments that differ, however deep") {
  const auto gemm = [](std::string_view kind, int size) {
    return sprint("ns::gemm<unsigned long, ns::{}<ns::Mainloop<float, ns::Shape<64, {}>, ns::RowMajor>, "
                  "ns::Epilogue<ns::Shape<64, {}>, float>>>(float*)",
                  kind, size, size);
  };
  CHECK(labels_at(50, {gemm("Plain", 16), gemm("Plain", 32)})[1] == "gemm<…, Shape<64, 32>, …>");
  CHECK(labels_at(50, {gemm("Plain", 16), gemm("Plain", 32), gemm("Grouped", 16)}) ==
        NameList{"gemm<…, Plain<…, Shape<64, 16>, …>>", "gemm<…, Plain<…, Shape<64, 32>, …>>",
                 "gemm<…, Grouped<…>>"});
  CHECK(labels_at(45, {gemm("Plain", 16)})[0] == "gemm<unsigned long, Plain<Mainloop<…>>>");
}

TEST_CASE("a label with no room for what differs is cut between arguments, and has a tag") {
  const std::string label = labels_at(
      24, {"gemm<float, AVeryLongPolicyName>()", "gemm<float, AnotherLongPolicyName>()", "gemm<int>()"})[0];
  CHECK(label.substr(0, label.size() - 4) == "gemm<float, …> #");
}

TEST_CASE("a long name loses its middle before its arguments, unless that makes it another's") {
  CHECK(labels_at(16, {"ns::solve_lower_fast<1>()", "ns::solve_lower_fast<2>()"})[1] == "solve_…r_fast<2>");
  for (const std::string& label : labels_at(12, {"solve_lower_fast()", "solve_upper_fast()"})) {
    CHECK(contains(label, " #"));
  }
}

TEST_CASE("a command has a kernel's whole label, or a tag if that is long or matches another") {
  const NameList names{"blur(float*)",    "ns::blur(float*)", "fill(int*)",
                       "fill<int>(int*)", "k<float*>(int)",   "wide<" + std::string(70, 'a') + ">()"};
  const Labels labels = labels_among(names);
  NameList texts;
  for (const std::string& name : names) {
    const std::string text = labels.for_command(name);
    texts.push_back(contains(text, " #") ? text.substr(0, text.size() - 6) : text);
  }
  CHECK(texts == NameList{"blur #", "ns::blur", "fill #", "fill<int>", "k<float*>", "wide #"});
}

TEST_CASE("a label from among fewer kernels still finds its own") {
  const std::string start = "ns::k<ns::Tile<" + std::string(70, 'a') + ">, ns::Layout";
  const NameList names{start + "A>()", start + "B>()", "ns::k<int, ns::LayoutC>()",
                       "ns::k<int, ns::LayoutD>()"};
  const std::string label = labels_at(64, {names[0], names[1]})[0];
  CHECK(label == "k<…, LayoutA>");
  CHECK(names_matching(labels_among(names).pattern(label), names) == NameList{names[0]});
}

TEST_CASE("a label beside one other name differs from that one's") {
  const std::string start = "k<" + std::string(200, 'a');
  CHECK(label_beside(start + ", 1>()", start + ", 2>()") == "k<…, 1>");
}

TEST_CASE("what follows a label in a message may be pasted with it") {
  const NameList names{"k<unsigned int>()"};
  for (const char* rest : {" [sm_80]", " in src/a.cu", " (copy 2)", " (function)", " [sm_80] in a.cu"}) {
    CHECK(labels_among(names).pattern(sprint("k<unsigned int>{}", rest)) == "k<unsigned int>");
  }
}

TEST_CASE("a pointer's star in a pasted label is no wildcard") {
  const NameList names{"fill(float*)", "fill(float*, int)"};
  const Labels labels = labels_among(names);
  CHECK(names_matching(labels.pattern("fill(float*)"), names) == NameList{names[0]});
  CHECK(names_matching(labels.pattern("fill(f*)"), names) == names);
}

TEST_CASE("a name matches its numbered namesakes, and a number is no tag") {
  const NameList names{"blend#1", "blend#1234", "fill#2<float>(float*)", "each<run()::{lambda()#2}>()"};
  CHECK(names_matching("blend", names) == NameList{names[0], names[1]});
  CHECK(names_matching("blend#1234", names) == NameList{names[1]});
  CHECK(names_matching("fill<float>", names) == NameList{names[2]});
}

TEST_CASE("labels are unique, fit their width, and find their kernels") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const NameList names = random_names(random);
    const Labels labels = labels_among(names);
    std::map<std::string, std::string> owners; // Across widths too: a table gives some rows less room.
    for (const std::size_t width : {12U, 24U, 40U, 100U}) {
      for (const std::string& name : names) {
        const std::string label = labels.of(name, width);
        INFO(name, " as ", label);
        CHECK(owners.try_emplace(label, name).first->second == name);
        CHECK(std::ranges::count_if(label, [](char c) { return (c & 0xC0) != 0x80; }) <= width);
        const NameList found = names_matching(labels.pattern(label + " [sm_80]"), names);
        CHECK(std::ranges::count(found, name) == 1);
        CHECK((found.size() == 1 || !contains(label, "…")));
        CHECK(names_matching(labels.pattern(labels.for_command(name)), names) == NameList{name});
      }
    }
  }
}

TEST_CASE("names that nest very deep still get labels of their own") {
  const auto nested = [](char last) {
    std::string name;
    for (int i = 0; i < 20000; ++i) {
      name += "k<";
    }
    return name + last + std::string(20000, '>');
  };
  const NameList labels = labels_at(40, {nested('1'), nested('2')});
  CHECK(labels[0] != labels[1]);
}

} // namespace kb
