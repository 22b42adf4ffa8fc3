"""The budget file's JSON Schema agrees with the program. A unit test holds its keys to the program's lists."""
import json
import re
import tomllib

import pytest
from harness import PREFIX, ROOT
from jsonschema import Draft7Validator
from reports import kernel, write_report

SCHEMA = json.loads((ROOT / "config/kernel-budget.schema.json").read_text())
VALUES = ["0", "64", "2000", "-1", "0.5", "37.5", "true", '""', '"none"', '"32 KiB"', '"1.5KB"', '"5%"', '"lots"',
          '"error"', '"allow"', '"step"', '"skip"', '["spills", "stack"]', '">=sm_80"', '["sm_80", "sm_90a"]', "[]",
          "[32, 8]", "[1, 0]", "[1, 1, 1, 1]", "{ 4 = 2048, 5 = true }", "{ 0 = 1 }", "{ 4 = 0.5 }"]
TABLES = {"": SCHEMA, '[defaults]\nreason = "r"': SCHEMA["properties"]["defaults"],
          "[[kernel]]\nmax_stack = 0": SCHEMA["properties"]["kernel"]["items"],
          "[baseline]": SCHEMA["properties"]["baseline"],
          "[baseline.tolerance]": SCHEMA["properties"]["baseline"]["properties"]["tolerance"]}


def is_valid(text):
    return Draft7Validator(SCHEMA).is_valid(tomllib.loads(text))


def is_accepted(project, text):
    project.budget(text)
    result = project.kb("report", "kernels.json", status=None)
    refused = result.returncode == 2 and re.match(r"kernel-budget: error: kernel-budget.toml:\d+: ", result.stderr)
    assert refused or (result.returncode, result.stderr) == (0, ""), result.out
    return not refused


def test_the_schema_is_one_and_the_starters_follow_it():
    Draft7Validator.check_schema(SCHEMA)
    starters = list((ROOT / "config").glob("*.toml"))
    assert starters and all(is_valid(starter.read_text()) for starter in starters)


def test_the_schema_is_installed_and_init_follows_it(project):
    project.kb("init", write_report(project, [kernel("k")]))
    text = project.read("kernel-budget.toml")
    installed = PREFIX / "share/kernel-budget/kernel-budget.schema.json"
    assert str(PREFIX) not in text and json.loads(installed.read_text()) == SCHEMA
    assert is_valid(text) and is_valid(re.sub(r"(?m)^# (\[\[|\w+ = )", r"\1", text))


@pytest.mark.parametrize("table", TABLES)
def test_the_schema_and_the_program_take_the_same_values(project, table):
    write_report(project, [kernel("k")])
    keys = [key for key, entry in TABLES[table]["properties"].items()
            if f"{key} =" not in table and "/defaults/" not in entry.get("$ref", "")]
    texts = [f"{table}\n{key} = {value}\n" for key in keys for value in VALUES]
    assert [text for text in texts if is_valid(text) != is_accepted(project, text)] == []


@pytest.mark.parametrize("text", ["[defaults]\nmax_regs = 1", "[[kernel]]\nmax_stack = 0", 'name = "k"',
                                  '[[kernel]]\nname = "k"\nignore = true', '[[kernel]]\nname = "k"\nmax_stack = -1'])
def test_both_refuse_a_mistake(project, text):
    write_report(project, [kernel("k")])
    assert not is_valid(text) and not is_accepted(project, text)
