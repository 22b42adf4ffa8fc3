#include "binary/inputs.hpp"
#include "sys/text.hpp"

#include <doctest/doctest.h>

#include <algorithm>

// The expected figures are those in the log beside each sample, or follow from sample.cu.

using namespace kb;
using namespace kb::test;

namespace {

Kernel sample_kernel(const std::string& name, std::string_view symbol) {
  return find_kernel(sample(name + ".fatbin"), symbol);
}

/// The number before `unit` in what the log says about `symbol`.
Figure logged(const std::string& name, std::string_view symbol, std::string_view unit) {
  const std::string log = replace_all(replace_all(sample(name + ".log"), "':", ""), "'", "");
  std::string_view text = log;
  text.remove_prefix(text.find(sprint("properties for {}\n", symbol)) + 1);
  text = text.substr(0, text.find("properties for"));
  const std::size_t end = text.find(unit);
  return end == std::string_view::npos ? Figure() : parse_integer(split(text.substr(0, end), ' ').back());
}

Callee callee_of(const Kernel& kernel, std::string_view symbol) {
  return kernel.callees.at(std::ranges::find(kernel.callees, symbol, &Callee::symbol) -
                           kernel.callees.begin());
}

std::vector<std::string> callee_names(const Kernel& kernel) {
  std::vector<std::string> names;
  names.reserve(kernel.callees.size());
  for (const Callee& callee : kernel.callees) {
    names.push_back(callee.symbol);
  }
  std::ranges::sort(names);
  return names;
}

/// A load or store of 2^`width` bytes, from four to sixteen.
std::string memory_instruction(std::uint64_t opcode, std::uint64_t width) {
  return pack(0x7000 | opcode, (width + 2) << 9);
}

const std::vector<std::string> k_samples{"whole_12.0",  "whole_12.9",  "whole_13.2", "rdc_13.2",
                                         "linked_12.0", "linked_13.2", "debug_13.2"};

} // namespace

TEST_CASE("a cubin tells its architecture, its toolkit and how it was built") {
  const std::vector<std::string> archs{"sm_80", "sm_90a", "sm_100f", "sm_90a", "sm_80", "sm_90a", "sm_80"};
  for (std::size_t index = 0; index < k_samples.size(); ++index) {
    const std::string& name = k_samples[index];
    CAPTURE(name);
    const DeviceImage image = parse(sample_cubin(name)).at(0);
    CHECK(image.arch == archs[index]);
    CHECK(image.toolkit == name.substr(name.find('_') + 1));
    CHECK(image.relocatable == name.starts_with("rdc"));
    CHECK(std::ranges::count(image.kernels, false, &Kernel::is_function) == 3);
    CHECK(image.kernels == parse(sample(name + ".fatbin")).at(0).kernels);
    for (const Kernel& kernel : image.kernels) {
      CHECK(kernel.arch == image.arch);
      CHECK(kernel.toolkit == image.toolkit);
      CHECK(kernel.provisional == name.starts_with("rdc"));
      CHECK(kernel.linked == name.starts_with("linked"));
      CHECK(kernel.debug == name.starts_with("debug"));
    }
  }
}

TEST_CASE("a cubin's figures are those that ptxas and nvlink printed") {
  for (const std::string& name : k_samples) {
    for (const std::string symbol : {"recurse", "tile", "spill"}) {
      CAPTURE(name);
      CAPTURE(symbol);
      const Kernel kernel = sample_kernel(name, symbol);
      CHECK(kernel.registers == logged(name, symbol, " registers").value());
      CHECK(kernel.stack_frame ==
            logged(name, symbol, kernel.linked ? " stack" : " bytes stack frame").value());
      if (const Figure bank = logged(name, symbol, " bytes cmem[0]")) {
        CHECK(kernel.constant_memory == ConstantBanks{{0, *bank}});
      }
    }
  }
}

TEST_CASE("shared memory, barriers and bounds are as the source declares them") {
  for (const std::string& name : k_samples) {
    CAPTURE(name);
    const Kernel tile = sample_kernel(name, "tile");
    CHECK(tile.shared_memory == 400);
    CHECK(tile.barriers == 1);
    CHECK(tile.launch_bound == 256);
    CHECK(tile.register_cap == Figure()); // A launch bound switches -maxrregcount off.
    const Kernel spill = sample_kernel(name, "spill");
    CHECK(spill.shared_memory == 0);
    CHECK(spill.barriers == 0);
    CHECK(spill.launch_bound == Figure());
    CHECK(spill.register_cap == 24);
  }
}

TEST_CASE("marked spills add up to ptxas's figures") {
  for (const std::string name : {"whole_12.9", "whole_13.2", "rdc_13.2", "debug_13.2"}) {
    CAPTURE(name);
    const Kernel kernel = sample_kernel(name, "spill");
    CHECK(kernel.spill_stores > 0);
    CHECK(kernel.spill_stores == logged(name, "spill", " bytes spill stores"));
    CHECK(kernel.spill_loads == logged(name, "spill", " bytes spill loads"));
  }
  const Kernel linked = sample_kernel("linked_13.2", "spill");
  CHECK(linked.spill_stores == logged("rdc_13.2", "spill", " bytes spill stores"));
  CHECK_FALSE(linked.spills_lower_bound);
}

TEST_CASE("printf's arguments are stack, not spills") {
  const Kernel kernel = sample_kernel("whole_13.2", "recurse");
  CHECK(kernel.stack_frame == 8);
  CHECK(kernel.spill_stores == 0);
}

TEST_CASE("spills are unknown in a cubin too old to mark them, unless there is no stack") {
  CHECK(sample_kernel("whole_12.0", "spill").spill_stores == Figure());
  CHECK(sample_kernel("whole_12.0", "spill").spill_loads == Figure());
  CHECK(sample_kernel("whole_12.0", "tile").spill_stores == 0);
}

TEST_CASE("registers saved under the calling convention make the count a lower bound") {
  for (const std::string name : {"whole_12.9", "whole_13.2", "rdc_13.2", "debug_13.2"}) {
    CAPTURE(name);
    const Kernel kernel = sample_kernel(name, "recurse");
    CHECK(callee_of(kernel, "fib").spill_stores.value() < logged(name, "fib", " bytes spill stores"));
    CHECK(kernel.spills_lower_bound);
    CHECK_FALSE(sample_kernel(name, "tile").spills_lower_bound);
  }
}

TEST_CASE("callees are found in every kind of cubin, and recursion leaves the stack unknown") {
  for (const std::string& name : k_samples) {
    CAPTURE(name);
    const Kernel kernel = sample_kernel(name, "recurse");
    CHECK(callee_names(kernel) == std::vector<std::string>{"fib", "vprintf"});
    CHECK(callee_of(kernel, "fib").recursive);
    CHECK(callee_of(kernel, "vprintf") == Callee{"vprintf", 0, 0});
    CHECK(kernel.cumulative_stack == Figure());
    CHECK(sample_kernel(name, "tile").callees.empty());
    CHECK(sample_kernel(name, "tile").cumulative_stack == (kernel.provisional ? Figure() : 0));
  }
}

TEST_CASE("an embedded function's frame is unknown where the cubin only repeats its caller's") {
  CHECK(callee_of(sample_kernel("whole_12.0", "recurse"), "fib").stack_frame ==
        logged("whole_12.0", "fib", " bytes stack frame"));
  CHECK(callee_of(sample_kernel("whole_13.2", "recurse"), "fib").stack_frame == Figure());
}

TEST_CASE("a function compiled on its own is listed beside the kernels") {
  const Kernel fib = sample_kernel("rdc_13.2", "fib");
  CHECK(fib.is_function);
  CHECK(fib.called);
  CHECK(fib.stack_frame == logged("rdc_13.2", "fib", " bytes stack frame"));
  CHECK(parse(sample("whole_13.2.fatbin")).at(0).kernels.size() == 3);
}

TEST_CASE("line tables give each kernel the line of its name") {
  for (const std::string name : {"whole_12.9", "whole_13.2", "rdc_13.2", "linked_13.2", "debug_13.2"}) {
    CAPTURE(name);
    CHECK(sample_kernel(name, "recurse").location == Location{"/src/sample.cu", 5});
    CHECK(sample_kernel(name, "tile").location == Location{"/src/sample.cu", 6});
    CHECK(sample_kernel(name, "spill").location == Location{"/src/sample.cu", 12});
  }
  CHECK_FALSE(sample_kernel("whole_12.0", "tile").location);
}

TEST_CASE("a line table of a later version costs only the locations") {
  const std::string table = pack(8, std::uint16_t{6}, 0, std::uint16_t{0});
  const Kernel kernel = find_kernel(make_cubin({{"k", true}}, {{".debug_line", table}}), "k");
  CHECK(kernel.registers == 24);
  CHECK_FALSE(kernel.location);
}

TEST_CASE("padding after a line table costs only the locations") {
  const std::string table = pack(6, std::uint16_t{2}, 0);
  for (const std::size_t padding : {1, 4, 16}) {
    const std::string cubin =
        make_cubin({{"k", true}}, {{".debug_line", table + std::string(padding, '\0')}});
    CHECK(find_kernel(cubin, "k").registers == 24);
  }
}

TEST_CASE("spills are put on the user's lines, most first, with loops told apart") {
  // From nvdisasm -gi. Line 17 includes what it inlines from the toolkit's headers.
  const std::string file = "/src/sample.cu";
  CHECK(sample_kernel("whole_13.2", "spill").spill_sites == std::vector<SpillSite>{{file, 17, 44, 40, true},
                                                                                   {file, 14, 20, 8, false},
                                                                                   {file, 16, 12, 8, true},
                                                                                   {file, 18, 0, 20, false}});
  CHECK(sample_kernel("whole_13.2", "recurse").spill_sites.at(0).line == 4);
}

TEST_CASE("spills count by width, and leave out those to shared memory") {
  const std::string code = memory_instruction(0x387, 4) + memory_instruction(0x983, 3) +
                           memory_instruction(0x388, 2) + memory_instruction(0x387, 2);
  const std::string marks = make_attribute(0x55, pack(1, 0, 1, 16, 1, 32));
  const Kernel kernel = find_kernel(make_cubin({{"k", true, code, marks, 64}}), "k");
  CHECK(kernel.spill_stores == 16);
  CHECK(kernel.spill_loads == 8);
  CHECK(kernel.code_size == 64);
  CHECK_FALSE(kernel.spills_lower_bound);
}

TEST_CASE("a list of marks that may have overflowed gives a lower bound") {
  const auto with_stores = [](int count) {
    std::string code;
    for (int index = 0; index < count; ++index) {
      code += memory_instruction(0x387, 2);
    }
    return find_kernel(make_cubin({{"k", true, code, make_attribute(0x55, pack(1, 0)), 64}}), "k");
  };
  CHECK_FALSE(with_stores(8192).spills_lower_bound);
  CHECK(with_stores(8193).spills_lower_bound);
}

TEST_CASE("a mark on an instruction that we cannot decode makes the spills unknown") {
  const std::string marks = make_attribute(0x55, pack(1, 0));
  const std::string odd = make_cubin({{"k", true, memory_instruction(0x123, 2), marks, 8}});
  CHECK(find_kernel(odd, "k").spill_stores == Figure());
  const std::string store = make_cubin({{"k", true, memory_instruction(0x387, 2), marks, 8}});
  CHECK(find_kernel(patched(store, offsetof(Elf64_Ehdr, e_flags), 61), "k").spill_stores == Figure());
}

TEST_CASE("calls are followed through other functions, helpers and pointers of the same signature") {
  const std::string graph =
      pack(0, -1, 1, 2, 2, 3, 3, 4, 4, 2) + pack(0, -2, 5, 7, 6, 9) + pack(0, -3, 4, 7) + pack(0, -4, 1, 6);
  const std::string cubin =
      make_cubin({{"k", true}, {"even"}, {"__internal_helper"}, {"odd"}, {"target"}, {"other_signature"}},
                 {{".nv.callgraph", graph}});
  const Kernel kernel = find_kernel(cubin, "k");
  CHECK(callee_names(kernel) == std::vector<std::string>{"even", "odd", "target"});
  CHECK(callee_of(kernel, "odd").recursive);
  CHECK_FALSE(callee_of(kernel, "target").recursive);
  CHECK_FALSE(find_kernel(cubin, "other_signature").called);
  CHECK(parse(cubin).at(0).kernels.size() == 5);
}

TEST_CASE("a long chain of calls does not exhaust the stack") {
  constexpr int length = 20000;
  std::vector<FunctionSpec> functions{{"k", true}};
  std::string graph = pack(0, -1);
  for (int number = 1; number <= length; ++number) {
    functions.push_back({sprint("f{}", number)});
    graph += pack(number, number + 1);
  }
  CHECK(find_kernel(make_cubin(functions, {{".nv.callgraph", graph}}), "k").callees.size() == length);
}

TEST_CASE("a small cubin cannot expand into a huge report") {
  std::vector<FunctionSpec> functions{{std::string(200000, 'f')}};
  std::string graph = pack(0, -1);
  for (int number = 2; number < 1000; ++number) {
    functions.push_back({"k", true});
    graph += pack(number, 1);
  }
  CHECK(contains(refusal(make_cubin(functions, {{".nv.callgraph", graph}})), "times its size"));
}

TEST_CASE("a launch bound is the product of its axes, and cannot overflow") {
  const auto bounded = [](const std::string& axes) {
    return make_cubin({{.name = "k", .is_kernel = true, .attributes = make_attribute(0x10, axes)}});
  };
  CHECK(find_kernel(bounded(pack(8, 4, 2)), "k").launch_bound == 64);
  CHECK(contains(refusal(bounded(pack(-1, -1, -1))), "out of range"));
}

TEST_CASE("a kernel is found in the section whose number ELF reserves for common symbols") {
  const Elf64_Sym symbol{.st_name = 1, .st_info = STT_FUNC, .st_other = 0x10, .st_shndx = SHN_COMMON};
  std::vector<SectionSpec> sections{{".strtab", pack('\0', 'k', '\0'), SHT_STRTAB},
                                    {".symtab", pack(Elf64_Sym{}, symbol), SHT_SYMTAB, 0, 1}};
  sections.resize(SHN_COMMON);
  sections.back() = {".text.k", std::string(32, '\0')};
  CHECK(find_kernel(make_elf(sections, ET_EXEC, EM_CUDA), "k").code_size == 32);
}
