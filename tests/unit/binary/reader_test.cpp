#include "binary/inputs.hpp"
#include "sys/error.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace kb;
using namespace kb::test;

namespace {

constexpr std::size_t k_first_entry = 16;

std::string host_object(const std::string& fatbins) {
  return make_elf({{".text", "code"}, {".nv_fatbin", fatbins}}, ET_REL);
}

/// Each image as "member:container:arch".
std::string outline(const std::vector<DeviceImage>& images) {
  std::vector<std::string> parts;
  parts.reserve(images.size());
  for (const DeviceImage& image : images) {
    parts.push_back(sprint("{}:{}:{}", image.member, image.container, image.arch));
  }
  return join(parts, " ");
}

} // namespace

TEST_CASE("binaries are told from text by their first bytes") {
  CHECK(looks_like_binary(host_object("")));
  CHECK(looks_like_binary(make_fatbin("")));
  CHECK(looks_like_binary("!<arch>\n"));
  CHECK(looks_like_binary("!<thin>\n"));
  CHECK_FALSE(looks_like_binary("ptxas info    : 0 bytes gmem"));
  CHECK_FALSE(looks_like_binary(""));
}

TEST_CASE("a host file without device code has no images") {
  CHECK(parse(make_elf({{".text", "code"}}, ET_DYN)).empty());
  CHECK(parse("!<arch>\n").empty());
}

TEST_CASE("the containers of a host file are read in order, whatever pads them") {
  const std::string object =
      host_object(sample("whole_12.0.fatbin") + std::string(24, '\0') + sample("whole_13.2.fatbin"));
  CHECK(outline(parse(object)) == ":0:sm_80 :1:sm_100f");
}

TEST_CASE("a linked file's relocatable inputs are passed over") {
  const SectionSpec inputs{"__nv_relfatbin", sample("rdc_13.2.fatbin")};
  const SectionSpec result{".nv_fatbin", sample("linked_13.2.fatbin")};
  const auto images = parse(make_elf({inputs, result}, ET_DYN));
  REQUIRE(images.size() == 1);
  CHECK_FALSE(images[0].relocatable);
  CHECK(parse(make_elf({inputs}, ET_DYN)).at(0).relocatable);
  CHECK(parse(make_elf({inputs, result}, ET_REL)).size() == 2); // As `ld -r` makes it.
}

TEST_CASE("a linked file's relocatable code is read where no device link took it in") {
  using namespace std::string_literals;
  const std::string module = sample("rdc_13.2.fatbin");
  const auto library = [&](const std::string& modules, const std::string& names) {
    return parse(make_elf(
        {{".nv_fatbin", sample("whole_12.0.fatbin")}, {"__nv_relfatbin", modules}, {"__nv_module_id", names}},
        ET_DYN));
  };
  CHECK(outline(library(module, "__NV_MODULE_ID\0_a\0"s)) == ":0:sm_80 :1:sm_90a");
  CHECK(outline(library(module, "_a\0def _a\0"s)) == ":0:sm_80");
  CHECK(outline(library(sample("whole_13.2.fatbin") + module, "_a\0_b\0def _a\0"s)) == ":0:sm_80 :1:sm_90a");
  CHECK(library(module, "_a\0_b\0def _a\0"s).at(1).kind == DeviceImage::Kind::unreadable);
}

TEST_CASE("an entry of an unknown kind is reported beside the others, whatever the architecture") {
  const std::string cubin = make_entry(2, 80, sample_cubin("whole_12.0"));
  const auto images =
      parse(make_fatbin(cubin + make_entry(512, 0, "new") + make_entry(64, 80, "ptx")), {.arch = 80});
  CHECK(outline(images) == ":0:sm_80 :0: :0:compute_80");
  CHECK(images.at(1).kind == DeviceImage::Kind::unreadable);
  CHECK(contains(images.at(1).problem, "kind 512 is unknown"));
}

TEST_CASE("device code inside gcc's link-time format is reported") {
  const std::string object = make_elf({{".gnu.lto_.symtab.1f", "fatbinData"}}, ET_REL);
  CHECK(contains(parse(object).at(0).problem, "-flto"));
  CHECK(parse("!<arch>\n" + make_member("a.o/", object)).at(0).member == "a.o");
  CHECK(parse(make_elf({{".gnu.lto_.symtab.1f", "main"}}, ET_REL)).empty());
}

TEST_CASE("cubins are found in LLVM's offloading format") {
  const std::string cubin = sample_cubin("rdc_13.2");
  const std::uint64_t size = cubin.size();
  const std::string image =
      pack(0xad10ff10, 1, 72 + size, 32UL, 40UL) + pack(0UL, 0UL, 0UL, 72UL, size) + cubin;
  CHECK(outline(parse(make_elf({{".llvm.offloading", image + image}}, ET_REL))) == ":0:sm_90a :1:sm_90a");
}

TEST_CASE("PTX is searched for kernels only where no cubin is beside it") {
  const std::string kernels = make_entry(1, 75, ".visible .entry k() { ret; }");
  const std::string none = make_entry(1, 90, ".visible .func f() { ret; }");
  const auto alone = parse(make_fatbin(kernels + none + make_entry(8, 90, "bitcode")));
  CHECK(outline(alone) == ":0:compute_75 :0:compute_90 :0:lto_90");
  CHECK(alone.at(0).may_have_kernels);
  CHECK_FALSE(alone.at(1).may_have_kernels);
  CHECK(alone.at(2).kind == DeviceImage::Kind::lto);
  CHECK(parse(make_fatbin(none + make_entry(2, 80, sample_cubin("whole_12.0")))).at(0).may_have_kernels);
}

TEST_CASE("other architectures are skipped unread") {
  const std::string fatbins = make_fatbin(make_entry(2, 90, "not a cubin")) + sample("whole_12.0.fatbin");
  CHECK(outline(parse(fatbins, {.arch = 80})) == ":1:sm_80");
  CHECK(parse(sample_cubin("whole_12.0"), {.arch = 90}).empty());
}

TEST_CASE("a large file is read in batches, with the same result") {
  const std::string pair = sample("whole_12.0.fatbin") + sample("whole_13.2.fatbin");
  const auto expected = parse(pair);
  std::string fatbins;
  for (int copy = 0; copy < 500; ++copy) {
    fatbins += pair;
  }
  const TemporaryDirectory folder;
  write_file(folder.path() / "large.o", host_object(fatbins));
  std::size_t batches = 0;
  const auto images = read_binary(folder.path() / "large.o",
                                  {.progress = [&](std::size_t done, std::size_t) { batches = done; }});
  CHECK(batches > 1);
  REQUIRE(images.size() == 1000);
  for (std::size_t index = 0; index < images.size(); ++index) {
    REQUIRE(images[index].container == index);
    REQUIRE(images[index].kernels == expected[index % 2].kernels);
  }
}

TEST_CASE("an archive's images name their members") {
  const std::string object = host_object(sample("whole_12.0.fatbin"));
  const std::string archive =
      "!<arch>\n" + make_member("/", "index") + make_member("//", "a_name_too_long_for_the_header.o/\n") +
      make_member("notes.txt/", "odd") + make_member("short.o/", object) + make_member("/0", object);
  CHECK(outline(parse(archive)) == "short.o:0:sm_80 a_name_too_long_for_the_header.o:1:sm_80");
}

TEST_CASE("a thin archive's members are found beside it") {
  const std::string object = host_object(sample("whole_12.0.fatbin"));
  const TemporaryDirectory folder;
  const fs::path archive = folder.path() / "thin.a";
  write_file(archive, "!<thin>\n" + make_member("//", "a.o/\nb.o/\n") + make_member("/0", object, true) +
                          make_member("/5", object, true));
  write_file(folder.path() / "a.o", object);
  CHECK_THROWS_WITH_AS(read_binary(archive), doctest::Contains("b.o: cannot open"), Error);
  write_file(folder.path() / "b.o", object);
  CHECK(outline(read_binary(archive)) == "a.o:0:sm_80 b.o:1:sm_80");
}

TEST_CASE("archives inside a thin archive are read once each, to a limited depth") {
  const std::string object = host_object(sample("whole_12.0.fatbin"));
  const auto thin = [](const std::string& name) {
    return "!<thin>\n" + make_member("//", name + "/\n") + make_member("/0", "", true);
  };
  const TemporaryDirectory folder;
  fs::create_directory(folder.path() / "sub");
  write_file(folder.path() / "sub/a.o", object);
  write_file(folder.path() / "sub/inner.a", thin("a.o"));
  write_file(folder.path() / "0.a", thin("sub/inner.a"));
  CHECK(outline(read_binary(folder.path() / "0.a")) == "sub/a.o:0:sm_80");

  write_file(folder.path() / "full.a",
             "!<arch>\n" + make_member("b.o/", object) + make_member("c.o/", object));
  write_file(folder.path() / "twice.a", thin("full.a") + make_member("/0:790", "", true));
  CHECK(outline(read_binary(folder.path() / "twice.a")) == "b.o:0:sm_80 c.o:1:sm_80");

  for (int level = 1; level <= 20; ++level) {
    write_file(folder.path() / sprint("{}.a", level), thin(sprint("{}.a", level - 1)));
  }
  CHECK_THROWS_WITH_AS(read_binary(folder.path() / "20.a"), doctest::Contains("nested over 16 deep"), Error);
}

TEST_CASE("an error names the file, the member, the problem and the remedy") {
  const std::string object = host_object(sample("whole_12.0.fatbin").substr(0, 100));
  CHECK(refusal("!<arch>\n" + make_member("a.o/", object)) ==
        "input(a.o): truncated or damaged (a fatbin is cut short); rebuild it or copy it again");
  CHECK(refusal("plain text").starts_with("input: not an ELF file"));
}

TEST_CASE("device code that we cannot read is refused, not passed over") {
  const std::string fatbin = sample("whole_13.2.fatbin");
  CHECK(contains(refusal(patched(fatbin, 4, std::uint16_t{2})), "fatbin version 2 is unknown"));
  CHECK(contains(refusal(patched(sample_cubin("whole_13.2"), EI_ABIVERSION, '\x09')), "ABI 9"));
  CHECK(contains(refusal("!<arch>\n" + make_member("a.o/", "BC\xc0\xde .nv_fatbin")), "not an ELF object"));
  CHECK(contains(refusal(make_elf({{".nv_fatbin", "", SHT_NOBITS}}, ET_DYN)), "debug information only"));
  CHECK(contains(refusal(patched(host_object(fatbin), offsetof(Elf64_Ehdr, e_shoff), 0UL)),
                 "no section headers"));
}

TEST_CASE("sizes past the limits are refused before decompressing") {
  const auto claiming = [](std::uint64_t size) {
    return patched(sample("whole_13.2.fatbin"), k_first_entry + 56, size);
  };
  CHECK(contains(refusal(claiming(1025 * k_mib)), "1025 MiB and the limit is 1024 MiB"));
  CHECK(contains(refusal(claiming(1024 * k_mib)), "does not decompress"));
  std::string many;
  for (int copy = 0; copy < 257; ++copy) {
    many += claiming(1024 * k_mib);
  }
  CHECK(contains(refusal(many), "over 256 GiB"));
}

TEST_CASE("every truncation of a binary is refused") {
  const std::string fatbin = sample("whole_12.0.fatbin");
  const std::string object = host_object(fatbin);
  for (const std::string& whole :
       {fatbin, object, sample_cubin("rdc_13.2"), "!<arch>\n" + make_member("a.o/", object)}) {
    for (std::size_t size = 9; size < whole.size(); size += size < 200 ? 1 : 7) {
      CAPTURE(size);
      REQUIRE(refusal(whole.substr(0, size)).starts_with("input: "));
    }
  }
}

TEST_CASE("a damaged cubin is read or refused, and nothing worse") {
  std::mt19937 random(1);
  for (const char* name : {"whole_12.9", "linked_13.2", "linked_12.0"}) {
    const std::string whole = sample_cubin(name);
    int refused = 0;
    for (int trial = 0; trial < 500; ++trial) {
      std::string bytes = whole;
      for (int change = 0; change < 8; ++change) {
        const std::size_t offset = random() % bytes.size();
        bytes[offset] = static_cast<char>(random());
      }
      refused += refusal(bytes).starts_with("input: ") ? 1 : 0;
    }
    CHECK(refused > 0);
    CHECK(refused < 500);
  }
}
