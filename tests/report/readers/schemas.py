"""Real configs and records fit the JSON Schemas, and the record's schema names every field."""

import importlib
import json
import re
from pathlib import Path
from typing import Any

from common import FIXTURE, ROOT, kjudge, skip

try:
    Validator = importlib.import_module("jsonschema").Draft202012Validator
except ImportError:
    skip("python3 has no jsonschema")


def load(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def properties_in(schema: Any) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", {})).union(*map(properties_in, schema.values()))


record_schema = load(ROOT / "schemas/record.schema.json")
config_schema = load(ROOT / "schemas/config.schema.json")
task_schema = load(ROOT / "schemas/task.schema.json")
for schema in (record_schema, config_schema, task_schema):
    Validator.check_schema(schema)
records, configs = Validator(record_schema), Validator(config_schema)

source = (ROOT / "harness/record/record_fields.hpp").read_text()
written = {"schema_version", *re.findall(r'visit(?:\.required)?\("(\w+)"', source)}
assert properties_in(record_schema) == written, properties_in(record_schema) ^ written

own_config = {
    "task": "pairwise_distance",
    "tolerance": {"scale": 2},
    "checks": [{"shape": "0x3"}, {"shape": [10**15, 1]}],
    "cases": [{"name": "mine", "shape": [8, 64], "params": {"p": "inf"}, "suites": "quick"}],
}
Path("own.json").write_text(json.dumps(own_config))
configs.validate(own_config)
for path in [*ROOT.glob("configs/*.json"), *ROOT.glob("examples/*/config.json")]:
    configs.validate(load(path))
for path in [*ROOT.glob("tasks/*/task.json"), *ROOT.glob("examples/*/task.json")]:
    Validator(task_schema).validate(load(path))
contest_schema = load(ROOT / "schemas/contest.schema.json")
Validator.check_schema(contest_schema)
Validator(contest_schema).validate(load(ROOT / "examples/contest/home/contest.json"))
for command in ("run", "check"):
    text = kjudge(command, "--config", "own.json", "--device", "cpu", "--json", "-")
    records.validate(json.loads(text))
for path in [FIXTURE, *ROOT.glob("results/**/*.json")]:
    if "results" in (stored := load(path)):
        records.validate(stored)

listed = config_schema["$defs"]["distribution"]["enum"]
names = (ROOT / "harness/problem/distribution.hpp").read_text().split("kDistributionNames{")[1]
assert listed == re.findall(r'"(\w+)"', names.split("}")[0])

mistakes: list[Any] = [
    {"case": []},
    {"cases": [{}]},
    {"cases": [{"shape": [-1]}]},
    {"tolerance": {}},
]
for mistake in mistakes:
    assert not configs.is_valid(own_config | mistake), mistake
for field, value in (("verdict", "great"), ("speedup", 0), ("speedup_ci", [1]), ("cases", [{}])):
    record = load(FIXTURE)
    record["results"][0][field] = value
    assert not records.is_valid(record), field
