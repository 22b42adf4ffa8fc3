#!/usr/bin/python3
"""A compiler launcher for the scenarios that build the whole tool: same_object.py COMPILER ARGUMENT...

Where the build under test compiled the same text with the same flags, its object is copied. Anything else is compiled.
"""
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

WITH_A_PATH = ("-o", "-c", "-MT", "-MF", "-include", "-isystem")


def value(command, option):
    return command[command.index(option) + 1]


def flags(command):
    """Those that can change the code. What paths and macros do shows in the text."""
    words = [word for before, word in zip(command, command[1:]) if before not in WITH_A_PATH]
    return {word for word in words if word not in WITH_A_PATH and not word.startswith(("-I", "-D", "-W", "-MD"))}


def preprocessed(command, folder):
    """It also writes the depfile, if the command asks for one."""
    output = command.index("-o")
    return subprocess.check_output([*command[:output], *command[output + 2:], "-E", "-P"], cwd=folder)


def main(command):
    output = value(command, "-o")
    for entry in json.loads((Path(os.environ["KB_TEST_BUILD"]) / "compile_commands.json").read_text()):
        earlier = shlex.split(entry["command"])
        made = value(earlier, "-o")
        if not output.endswith(made) or flags(command) != flags(earlier):
            continue
        if preprocessed(command, ".") == preprocessed(earlier, entry["directory"]):
            shutil.copy(Path(entry["directory"]) / made, output)
            return
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
