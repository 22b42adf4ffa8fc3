"""The decoder, the flow graph and the live registers, against nvdisasm on kernels compiled from tests/corpus.

By default each architecture gets a part of the corpus, and each toolkit a few architectures.
KB_TEST_FULL_CORPUS=1 selects every source on every architecture of every toolkit; -s shows the figures.
"""
import collections
import functools
import os
import pickle
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from harness import CUDA_BIN, NVCC, PREFIX, ROOT, TOOLKIT, TOOLS, light, missing, tool
from once import made_once

CORPUS = ROOT / "tests" / "corpus"
DUMP_CODE = Path(os.environ.get("KB_TEST_BUILD", PREFIX)) / "tests" / "dump-code"


def output_of(*argv):
    result = subprocess.run([str(a) for a in argv], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, f"{argv}:\n{result.stderr[-3000:]}"
    return result.stdout


# What we say

Decoded = collections.namedtuple(
    "Decoded", "offset mnemonic modifiers guard results sources memory target live depth chain")


@dataclass
class Section:
    registers: int
    peak: str
    instructions: dict = field(default_factory=dict)
    loops: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    held: list = field(default_factory=list)


def decode(binary):
    """{symbol: Section}"""
    if not DUMP_CODE.exists():
        missing(DUMP_CODE)
    sections = {}
    for kind, *fields in (line.split("\t") for line in output_of(DUMP_CODE, binary).splitlines()):
        if kind == "section":
            section = sections[fields[0]] = Section(int(fields[1]), fields[2])
        elif kind == "instruction":
            section.instructions[int(fields[0])] = Decoded(*fields)
        elif kind != "function":
            {"loop": section.loops, "call": section.calls, "held": section.held}[kind].append(tuple(fields))
    return sections


@functools.cache
def registers_in(operands):
    """The set of R4 and R5, from "R4:2"."""
    return frozenset(f"{file}{int(first) + part}" for file, first, count in re.findall(r"(U?[RP])(\d+):(\d+)", operands)
                     for part in range(int(count)))


# What nvdisasm says

@dataclass
class Listed:
    text: str
    reads: set
    writes: set
    live: int

    def __post_init__(self):
        self.guard, name, operands = re.match(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", self.text).groups("")
        self.mnemonic, *self.modifiers = name.split(".")
        self.operands = [operand.strip() for operand in operands.replace(".reuse", "").split(",")]


FILES = {"GPR": "R", "PRED": "P", "UGPR": "UR", "UPRED": "UP"}


def read_chart_row(cells, columns):
    """The registers read and written, and the live count, from one row of -plr's chart."""
    reads, writes, live = set(), set(), 0
    for cell, (file, start) in zip(cells, columns):
        if file == "R":
            live = int(cell[:start].strip() or 0)
        for mark in re.finditer(r"[v^x]", cell):
            for registers, marks in ((reads, "vx"), (writes, "^x")):
                if mark[0] in marks:
                    registers.add(f"{file}{mark.start() - start}")
    return reads, writes, live


def read_listing(listing):
    """{symbol: {offset: Listed}} and {symbol: {label: offset}}, from nvdisasm -plr -lrm narrow."""
    sections, labels, symbol, pending, files, columns = {}, {}, None, [], [], []
    for line in listing.splitlines():
        code, _, chart = line.partition("// |")
        cells = chart.split("|")[:-1]
        if found := re.match(r"\s+/\*([0-9a-f]+)\*/\s+(.*?)\s*;", code):
            offset = int(found[1], 16)
            sections[symbol][offset] = Listed(found[2], *read_chart_row(cells, columns))
            labels[symbol].update(dict.fromkeys(pending, offset))
            pending = []
        elif found := re.match(r"\s+\.section\s+\.text\.(.*?),", code):
            symbol = found[1]
            sections[symbol], labels[symbol], pending = {}, {}, []
        elif found := re.match(r"(\S+):", code):
            pending.append(found[1])
        elif "GPR" in chart or "PRED" in chart:
            files = [FILES.get(cell.strip()) for cell in cells]
        elif "#" in chart:
            columns = [(file, cell.index("#") + 2) for file, cell in zip(files, cells)]
    return sections, labels


def spelt(operand):
    """One of nvdisasm's operands as dump-code writes it, without the size of a group."""
    sign, name = re.match(r"([-~!]?)(.*)", operand).groups()
    if name in ("RZ", "URZ", "SRZ"):
        return "0x0"
    if name in ("PT", "UPT"):
        return "0x0" if sign else "0x1"
    if name.startswith("0x"):
        return hex(int(operand, 16) & 0xffffffff)
    special = {"SR_LANEID": 0, "SR_TID.X": 0x21, "SR_TID.Y": 0x22, "SR_TID.Z": 0x23, "SR_CTAID.X": 0x25,
               "SR_CTAID.Y": 0x26, "SR_CTAID.Z": 0x27, "SR_EQMASK": 0x38, "SR_GEMASK": 0x3c, "SR_CLOCKLO": 0x50}
    return f"SR{special[name]:#x}" if name in special else ("-" if sign else "") + name


# The comparison

SPACES = {"global": "LDG STG ATOMG RED REDG LDGSTS", "shared": "LDS STS ATOMS LDSM STSM", "local": "LDL STL",
          "constant": "LDC ULDC LDCU", "generic": "LD ST ATOM"}
SPACE_OF = {mnemonic: space for space, mnemonics in SPACES.items() for mnemonic in mnemonics.split()}
WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "S64": 8, "F64": 8, "F32x2": 8, "128": 16, "256": 32,
          "F32x4": 16, "2": 8, "4": 16}
ORDERED = re.compile(r"U?(IADD3?|VIADD|IMAD|LEA|SHF|LOP3|PLOP3|MOV|SEL|ISETP|PRMT|IABS|V?IMNMX|SHFL|S2U?R)$")
TEXTURES = ("TEX", "TLD", "TLD4")


def access_of(listed):
    """Space, width, register, scale, uniform register, offset and bank."""
    bank, address = re.findall(r"(?:\bc\[(\w+)\]\s*)?\[([^]]*)\](?!\[)", ",".join(listed.operands))[-1]
    width = next((WIDTHS[modifier] for modifier in listed.modifiers if modifier in WIDTHS), 4)
    register, uniform, scale, offset = (re.search(pattern, address) for pattern in
                                        (r"\bR\d+", r"UR\d+", r"\.X(\d+)", r"-?0x\w+"))
    return [SPACE_OF[listed.mnemonic], str(width), register[0] if register else "", scale[1] if scale else "1",
            uniform[0] if uniform else "", str(int(offset[0], 16) if offset else 0), str(int(bank or "0", 16))]


def conversion_of(listed):
    """The types of F2F, F2I and I2F, which name the result's first and leave out 32 bits."""
    floats = [{"32": "f32", "64": "f64"}.get(m[-2:], "narrow") for m in listed.modifiers if re.match(r"B?F\d+$", m)]
    integers = ["i" + m[1:] for m in listed.modifiers if re.match(r"[SU]\d+$", m)]
    real, whole = (floats + ["f32"])[0], (integers + ["i32"])[0]
    source, result = {"F2F": ((floats + ["f32"] * 2)[1], real), "F2I": (real, whole), "I2F": (whole, real)}[
        listed.mnemonic[:3]]
    return {f"from={source}", f"to={result}"}


def modifiers_of(listed):
    """Those of the instruction's modifiers that dump-code is to give; None if it gives none."""
    has, name = set(listed.modifiers), listed.mnemonic.removeprefix("U")
    unsigned = {"unsigned"} if has & {"U32", "U64"} else set()
    tests = {m.removesuffix("U") for m in has} & {"LT", "EQ", "LE", "GT", "NE", "GE", "AND", "OR", "XOR"}
    constants = [operand for operand in listed.operands if operand.startswith("0x")]
    if name in ("IADD3", "IADD", "IMAD"):
        return has & {"X", "WIDE", "HI"} | unsigned
    if name == "LEA":
        return has & {"X", "HI", "SX32"} | {f"shift={constants[-1]}"}
    if name == "SHF":
        return has & {"L", "R", "HI"} | unsigned
    if name in ("LOP3", "PLOP3"):
        return {f"table={constants[-1 if name == 'LOP3' else 0]}"}
    if name in ("ISETP", "FSETP", "DSETP"):
        return tests | has & {"EX"} | unsigned
    if name in ("IMNMX", "VIMNMX"):
        return unsigned
    if name in ("MUFU", "SHFL"):
        return {listed.modifiers[0]}
    if listed.mnemonic in ("F2F", "F2I", "I2F", "I2FP"):
        return conversion_of(listed)
    if name in ("LDG", "LD", "STG", "ST"):
        return has & {"CONSTANT", "STRONG"} | ({"STRONG"} if "MMIO" in has else set())
    if name.startswith("ATOM") or name in ("RED", "REDG"):
        return {{"CAST": "CAS", "POPC": "ADD", "ARRIVE": "ADD"}.get(m, m) for m in listed.modifiers if m != "E"} & {
            "ADD", "MIN", "MAX", "DEC", "AND", "OR", "XOR", "EXCH", "CAS", *([] if "POPC" in has else ["INC"])}
    return None


def sources_of(listed):
    """An integer instruction's sources in order, but for zeros and PT, which nvdisasm shows in some forms only."""
    operands = listed.operands
    name = listed.mnemonic.removeprefix("U")
    is_predicate = [bool(re.match(r"U?P[T\d]$", operand)) for operand in operands]
    if name in ("ISETP", "PLOP3"):
        operands = operands[2:5] if name == "PLOP3" else operands[2:]
    else:  # One register, with predicates before and after it.
        result = is_predicate.index(False)
        operands = operands[is_predicate.index(False, result + 1):]
    if name == "MOV" and "64" in listed.modifiers and "0x" in operands[0]:
        operands = [operands[0], hex(int(operands[0], 16) >> 32)]
    if name in ("LEA", "LOP3"):
        last_constant = max(place for place, operand in enumerate(operands) if operand.startswith("0x"))
        operands = operands[:last_constant] + operands[last_constant + 1:]
    return [source for source in map(spelt, operands) if source not in ("0x0", "0x1")]


def is_charted_wrongly(listed, arch):
    """nvdisasm 13.2 shows LDGSTS as writing its condition, and from sm_100 on, three of a texture's four channels."""
    four_channels = listed.mnemonic in TEXTURES and not listed.operands[-1].startswith("0x")
    return listed.mnemonic == "LDGSTS" or (arch >= 100 and four_channels)


def expectations(listed, ours, labels, arch):
    """For each thing that nvdisasm says of an instruction: its name, nvdisasm's value and ours."""
    yield "mnemonic", listed.mnemonic, ours.mnemonic
    yield "guard", listed.guard and spelt(listed.guard), ours.guard.split(":")[0]
    named = set(re.findall(r"\bU?[RP]\d+\b", listed.text.split("`")[0]))
    yield "registers left out", set(), named - registers_in(f"{ours.guard} {ours.results} {ours.sources} {ours.memory}")
    # At a call, the chart has all that the callee might touch. It lacks PR, the set of predicates, UR2 and UR79.
    if listed.live and listed.mnemonic not in ("CALL", "P2R", "R2P", "UP2UR") and not named & {"UR2", "UR79"}:
        yield "reads", listed.reads, registers_in(f"{ours.guard} {ours.sources} {ours.memory}")
        if not is_charted_wrongly(listed, arch):
            yield "writes", listed.writes, registers_in(ours.results)
    if listed.mnemonic in SPACE_OF and "`" not in listed.text:  # That marks an address that the linker fills in.
        yield "access", access_of(listed), [part.split(":")[0] for part in ours.memory.split(",")[:7]]
    if listed.mnemonic in ("BRA", "CALL") and not re.match(r"R\d|ABS", listed.operands[0]) and ours.target:
        yield "target", labels.get(re.search(r"`\((.*)\)", listed.text)[1], int(ours.target)), int(ours.target)
    if (modifiers := modifiers_of(listed)) is not None:
        yield "modifiers", modifiers, set(ours.modifiers.split())
    is_symbolic = re.search(r"[`(]|SR_", " ".join(map(spelt, listed.operands)))
    if ORDERED.match(listed.mnemonic) and not is_symbolic:
        sources = [source.split(":")[0] for source in ours.sources.split()]
        yield "sources", sources_of(listed), [source for source in sources if source not in ("0x0", "0x1")]


@dataclass
class Agreement:
    instructions: int = 0
    unknown: list = field(default_factory=list)
    wrong: list = field(default_factory=list)
    peaks: list = field(default_factory=list)  # Symbol, nvdisasm's, ours; for kernels without calls.

    def add(self, sections, listing, arch):
        listed_sections, labels = read_listing(listing)
        assert set(sections) <= set(listed_sections) and sections
        for symbol, section in sections.items():
            listed = listed_sections[symbol]
            for offset in set(listed) - set(section.instructions):
                if listed[offset].mnemonic not in ("NOP", "BRA"):
                    self.wrong.append((listed[offset].text, "padding", False, True))
            for offset, ours in section.instructions.items():
                # -plr leaves out what cannot be reached, where we count no live registers.
                if offset in listed or ours.live not in ("0", ""):
                    self.add_instruction(listed[offset], ours, labels[symbol], arch)
            peak = max(it.live for it in listed.values())
            if peak and not any(it.mnemonic in ("CALL", "RET") for it in listed.values()):
                self.peaks.append((symbol, peak, int(section.peak or -9)))

    def add_instruction(self, listed, ours, labels, arch):
        self.instructions += 1
        if not ours.mnemonic:
            self.unknown.append(listed.text)
            return
        self.wrong += [(listed.text, what, theirs, mine) for what, theirs, mine in
                       expectations(listed, ours, labels, arch) if theirs != mine]

    def far_peaks(self):
        return [(symbol, theirs, ours) for symbol, theirs, ours in self.peaks if abs(theirs - ours) > 2]

    def __str__(self):
        exact = sum(theirs == ours for _, theirs, ours in self.peaks)
        return (f"{self.instructions} instructions, {len(self.unknown)} unknown, {len(self.wrong)} wrong; "
                f"{len(self.peaks)} peaks, {exact} exact, {len(self.far_peaks())} off by over 2")


# The corpus

Build = collections.namedtuple("Build", "toolkit source virtual real mode", defaults=[""])
MODES = {"": ([], []), "rdc": (["-rdc=true"], ["-c"]),
         "G": (["-G"], ["-g", "--dont-merge-basicblocks", "--return-at-end"])}  # For nvcc, and for ptxas.
CUDA_13 = "75 80 86 87 88 89 90a 100a 103a 110a 120 121"
MAIN = TOOLKIT if TOOLKIT.startswith("13.") else "13.2"
ARCHITECTURES = {"12.0": "75 80 86 87 89 90a", "12.9": "75 80 86 87 89 90a 100a 101a 103a 120 121", "13.0": CUDA_13,
                 "13.2": CUDA_13}


def quick_matrix():
    yield from (Build(MAIN, "arithmetic", "80", real) for real in ("86", "90", "120"))
    yield from (Build(MAIN, "memory", "80", real) for real in ("86", "90", "120"))
    yield from (Build(MAIN, "tensor", real, real) for real in ("86", "90a", "100a"))
    yield from (Build(MAIN, "control", "75", real) for real in ("87", "88", "89", "103", "121"))
    yield from (Build(MAIN, source, "80", "90") for source in ("edits", "libraries"))
    yield from (Build(MAIN, "control", "80", "90", "rdc"), Build(MAIN, "control", "80", "86", "G"))
    yield from (Build("12.0", "memory", "75", "75"), Build("12.0", "control", "75", "80"))
    yield from (Build("12.9", "control", "75", "101"), Build("13.2", "memory", "75", "110"))


def full_matrix():
    for toolkit, architectures in ARCHITECTURES.items():
        for real in architectures.split():
            yield from (Build(toolkit, source, real, real) for source in ("arithmetic", "memory", "tensor"))
            virtual = "75" if real == "75" else "80"
            yield from (Build(toolkit, source, virtual, real) for source in ("edits", "libraries"))
            yield from (Build(toolkit, "control", "75", real, mode) for mode in MODES)


MATRIX = list(full_matrix() if os.environ.get("KB_TEST_FULL_CORPUS") else quick_matrix())


def compiler(name, toolkit):
    """The toolkit on PATH, or one that `./dev tools` installs."""
    return CUDA_BIN / name if toolkit == TOOLKIT else tool(name, f"cuda-{toolkit}")


def merged_edits(folder):
    """Both sides of every timed edit, as one source."""
    edits = ROOT / "tests" / "edits"
    output_of(sys.executable, "-B", edits / "edits.py", "write", edits / "edits.txt", folder)
    includes, kernels = set(), []
    for number, path in enumerate(sorted(folder.glob("*/*/work.cu"))):
        includes.update(re.findall(r"#include .*\n", path.read_text()))
        body = re.sub(r'#include .*\n|extern "C" ', "", path.read_text())
        kernels.append(f"namespace edit_{number} {{\n{body}}}\n")
    (folder / "edits.cu").write_text("".join(sorted(includes) + kernels))
    return folder / "edits.cu"


def cubin_of(build):
    def make_ptx(folder):
        source = merged_edits(folder) if build.source == "edits" else CORPUS / f"{build.source}.cu"
        output_of(compiler("nvcc", build.toolkit), "-w", "-std=c++17", f"-arch=compute_{build.virtual}", "-ptx",
                  *MODES[build.mode][0], source, "-o", folder / "k.ptx")

    def make_cubin(folder):
        ptx = made_once(("ptx", build._replace(real="")), make_ptx) / "k.ptx"
        output_of(compiler("ptxas", build.toolkit), "-w", f"-arch=sm_{build.real}", *MODES[build.mode][1], ptx,
                  "-o", folder / "k.cubin")

    return made_once(("cubin", build), make_cubin) / "k.cubin"


def nvdisasm(*argv):
    return output_of(tool("nvdisasm", "cuda-13.2"), "-c", *argv)


def listing_of(cubin):
    """nvdisasm 13.2 charts no registers for the cubins of CUDA 12 up to sm_90. Without 12.9's they go uncharted."""
    chart, older = ["-plr", "-lrm", "narrow"], TOOLS / "cuda-12.9" / "bin" / "nvdisasm"
    if cubin.read_bytes()[8] != 7:  # The version of the ABI.
        return nvdisasm(*chart, cubin)
    return output_of(older, "-c", *chart, cubin) if older.exists() else nvdisasm(cubin)


def agreement_on(build):
    def compare(folder):
        agreement, cubin = Agreement(), cubin_of(build)
        agreement.add(decode(cubin), listing_of(cubin), int(build.real.rstrip("a")))
        (folder / "result").write_bytes(pickle.dumps(vars(agreement)))

    return Agreement(**pickle.loads((made_once(("agreement", build), compare) / "result").read_bytes()))


@pytest.mark.parametrize("build", MATRIX, ids=lambda build: "-".join(filter(None, build)))
def test_no_known_instruction_is_decoded_wrongly(build):
    agreement = agreement_on(build)
    print(agreement)
    assert agreement.instructions > 1000
    assert agreement.wrong[:10] == []


def test_nearly_all_instructions_are_known_and_nearly_all_peaks_are_those_of_nvdisasm():
    total = Agreement()
    for agreement in map(agreement_on, MATRIX):
        total.instructions += agreement.instructions
        total.unknown += agreement.unknown
        total.wrong += agreement.wrong
        total.peaks += agreement.peaks
    print(total, total.unknown[:20], total.far_peaks()[:20])
    assert len(total.peaks) > 500
    assert len(total.unknown) <= 0.001 * total.instructions
    assert len(total.far_peaks()) <= 0.01 * len(total.peaks)


@pytest.mark.parametrize("arch, names", [
    (89, "matmul_fp8_e5 activations_fp8"), (90, "attention matmul_int8 matmul_fp8 described"),
    (100, "attention matmul_fp16_sum described"), (120, "scaled_fp4 matmul_fp8_e5 described")])
def test_all_that_triton_makes_is_decoded(project, arch, names):
    python = tool("python", "triton-3.6")
    ptxas = python.with_name("ptxas")
    project.run(python, "-B", CORPUS / "triton_kernels.py", ".", arch, *names.split(),
                env={"TRITON_PTXAS_PATH": ptxas, "TRITON_PTXAS_BLACKWELL_PATH": ptxas})
    agreement = Agreement()
    for name in names.split():
        agreement.add(decode(project / f"{name}.cubin"), listing_of(project / f"{name}.cubin"), arch)
    assert agreement.instructions > 500
    assert (agreement.unknown[:10], agreement.wrong[:10], agreement.far_peaks()) == ([], [], [])


def section_named(sections, name):
    return next(section for symbol, section in sections.items() if re.match(rf"_Z\d+{name}[PI]", symbol))


@pytest.mark.parametrize("build", [Build(MAIN, "control", "75", "89"), Build(MAIN, "control", "75", "121"),
                                   Build(MAIN, "control", "80", "90", "rdc"), Build("12.0", "control", "75", "80")],
                         ids=str)
def test_loops_and_calls_are_those_of_the_source(build):
    sections = decode(cubin_of(build))
    assert max(depth for depth, _, _ in section_named(sections, "nested").loops) == "2"
    assert section_named(sections, "calls_without_loop").loops == []
    table = section_named(sections, "jump_table")
    assert {it.depth for it in table.instructions.values() if it.mnemonic == "BRX"} == {"1"} and table.peak
    assert ("_Z5twiceff", "true") in section_named(sections, "calls").calls
    assert {name for name, _ in section_named(sections, "driver_calls").calls} == {"__assertfail", "malloc", "vprintf"}


def test_no_peak_is_above_the_registers_that_ptxas_took():
    for build in (Build(MAIN, "arithmetic", "80", "90"), Build(MAIN, "control", "75", "89")):
        for symbol, section in decode(cubin_of(build)).items():
            assert 0 < int(section.peak) <= section.registers, symbol


def test_inlining_chains_are_those_of_nvdisasm(project):
    project.write("k.cu", '#include "pressure.cuh"\n__global__ void k(float* p, int n) {\n'
                          "  p[0] = __shfl_xor_sync(~0u, pressure<8>(p, n), 1);\n}\n")
    project.run(NVCC, "-arch=sm_90", "-lineinfo", "-cubin", "k.cu")
    (section,) = decode(project / "k.cubin").values()
    chain, fresh, expected = [], True, {}
    for line in nvdisasm("-gi", project / "k.cubin").splitlines():
        if found := re.search(r'//## File "(.*?)", line (\d+)', line):
            chain, fresh = ([] if fresh else chain) + [f"{Path(found[1]).name}:{found[2]}"], False
        elif found := re.match(r"\s+/\*([0-9a-f]+)\*/", line):
            expected[int(found[1], 16)], fresh = chain, True
    ours = {offset: [Path(place).name for place in it.chain.split(";")[:-1]]
            for offset, it in section.instructions.items()}
    assert ours == {offset: expected[offset] for offset in ours}
    assert any(len(chain) > 1 for chain in ours.values())


@pytest.mark.parametrize("arch", ["sm_86", "sm_90"])
def test_the_registers_of_a_long_filter_are_put_on_the_line_that_fills_its_window(project, arch):
    source = re.sub(r"k_taps = \d+", "k_taps = 81", (ROOT / "examples/cmake/src/blur.cu").read_text())
    lines = source.splitlines()
    fill, loop = (next(f"blur.cu:{number}" for number, line in enumerate(lines, 1) if text in line)
                  for text in ("window[i] = ", "for (int y"))
    project.write("blur.cu", source)
    project.run(NVCC, f"-arch={arch}", "-lineinfo", "-cubin", "blur.cu")
    (section,) = decode(project / "blur.cubin").values()
    registers, kind, line, span, loop_line = section.held[0]
    assert (kind, Path(line).name, span, Path(loop_line).name) == ("loaded", fill, "carried", loop)
    assert 79 <= int(registers) <= 81
    assert sum(int(held[0]) for held in section.held) == int(section.peak)
    assert "address" in {held[1] for held in section.held}


# Binaries whose device code is easy to miss

def test_relocatable_code_that_no_device_link_took_in_is_provisional(project):
    for name, flags in (("plain", []), ("linked", ["-rdc=true"]), ("unlinked", ["-rdc=true"])):
        project.write(f"{name}.cu", light(name))
        project.run(NVCC, "-arch=sm_80", "-Xcompiler=-fPIC", *flags, "-c", f"{name}.cu")
    project.run(NVCC, "-arch=sm_80", "-Xcompiler=-fPIC", "-dlink", "-reloc-ptx", "linked.o", "-o", "link.o")
    project.run("g++", "-shared", "-s", "plain.o", "unlinked.o", "-o", "two.so")
    project.run("g++", "-shared", "-s", "linked.o", "plain.o", "unlinked.o", "link.o", "-o", "all.so")

    def provisional(binary):
        return {name: kernel["provisional"] for name, kernel in project.kernels(binary).items()}

    assert provisional("two.so") == {"plain": False, "unlinked": True}
    assert provisional("all.so") == {"plain": False, "linked": False, "unlinked": True}
    assert provisional("link.o") == {"linked": False}


def test_device_code_behind_the_host_s_link_time_optimisation_is_not_passed_over(project):
    project.write("k.cu", light())
    project.run(NVCC, "-arch=sm_80", "-Xcompiler=-flto", "-c", "k.cu")
    project.run("ar", "rcs", "k.a", "k.o")
    for binary in ("k.o", "k.a"):
        assert "-ffat-lto-objects" in project.kb("report", binary, status=None).out
    project.run(NVCC, "-arch=sm_80", "-Xcompiler=-flto,-ffat-lto-objects", "-c", "k.cu")
    assert list(project.kernels("k.o")) == ["light"]
