"""Inputs that need no compiler: JSON reports, written directly."""
import json

# Text that means something in one format or another.
AWKWARD = "a|b `c` </script><b>&amp; \"q\" 'r' @octocat #12 100%0A, x::y [l](u) {0} *e* \\| <!-- ]]> $m$ :+1:"


def kernel(name, registers=32, **fields):
    """A report's entry for the extern "C" kernel `name`, or for any name that is not mangled."""
    return dict(symbol=name, name=name, arch="sm_90", source="src/a.cu", toolkit="13.0", registers=registers,
                spill_stores=0, spill_loads=0, stack_frame=0, cumulative_stack=0, shared_memory=0, barriers=1) | fields


def code(digest):
    """The `code` of a kernel that was decoded, and has no hazards."""
    return {"digest": digest, "summaries": ["v2,cost:160/128/128,warps:64"]}


def at(line, file="src/a.cu"):
    return {"file": file, "line": line}


def write_report(project, kernels, name="kernels.json", **fields):
    project.write(name, json.dumps({"schema": 1, "kernels": kernels, **fields}))
    return name
