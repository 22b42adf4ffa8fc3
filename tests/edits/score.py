#!/usr/bin/env python3
"""Scores the model alone on timed edits: what it catches, names rightly, and flags needlessly."""
import argparse
from pathlib import Path

import batch
import edits


def percent(part: int, whole: int) -> str:
    return f"{part} of {whole} ({100 * part / max(whole, 1):.0f}%)"


def fault(edit: edits.Edit, causes: list[str]) -> str:
    if edit.is_slow and not causes:
        return "missed"
    if edit.is_slow and causes[0] != edit.settings.get("cause", causes[0]):
        return "misnamed"
    return "false alarm" if edit.is_harmless and causes else ""


def write_launches(timed: list[edits.Edit], side: str, path: Path) -> Path:
    """In the form that dump-hazards reads."""

    def extent(edit: edits.Edit, key: str) -> str:
        return " ".join(str(size) for size in (*edit.shape(key, side), 1, 1)[:3])

    path.write_text("".join(f"{e.name} {extent(e, 'grid')} {extent(e, 'block')} 4 {e.settings['n']}\n" for e in timed))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump_hazards", type=Path, help="the program built from tests/tools/dump_hazards.cpp")
    parser.add_argument("edits", type=Path)
    parser.add_argument("directory", type=Path, help="where to keep the cubins")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--all", action="store_true", help="list the edits that were judged rightly too")
    parser.add_argument("--declared", action="store_true", help="tell the model each launch")
    options = parser.parse_args()

    timed = edits.read(options.edits)
    builder = batch.Builder(options.directory, options.arch, options.nvcc)
    before, after = (builder.build({edit.name: edit.source(side) for edit in timed}) for side in edits.SIDES)
    sides = edits.SIDES if options.declared else ()
    launches = [write_launches(timed, side, options.directory / f"{side}.launches") for side in sides]
    verdicts = batch.verdicts(options.dump_hazards, before, after, *launches)

    faults = [fault(edit, verdicts[edit.name].causes) for edit in timed]
    for edit, found in zip(timed, faults):
        if found or options.all:
            verdict = verdicts[edit.name]
            causes = ",".join(verdict.causes) or "-"
            print(f"{found:11} {edit.name} x{edit.settings['ratio']}, expected x{verdict.ratio}, {causes}: "
                  f"{verdict.before} -> {verdict.after}")
    slow = sum(edit.is_slow for edit in timed)
    caught = slow - faults.count("missed")
    print("caught:", percent(caught, slow))
    print("right cause first:", percent(caught - faults.count("misnamed"), slow))
    print("false alarms:", percent(faults.count("false alarm"), sum(edit.is_harmless for edit in timed)))


if __name__ == "__main__":
    main()
