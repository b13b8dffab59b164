"""CSV, JUnit and gbench parse, hold the record's figures, and keep text as text."""

import csv
import io
import json
from xml.etree import ElementTree

from common import AWKWARD_NAMES, CONTROLS, FIXTURE, kjudge, write_record

NAMES = [*AWKWARD_NAMES, CONTROLS]
SPELLED_OUT = "a\\x00\\x1b[2J\\u202e\\uffff\\x0ab"
good, bad = write_record("good.json", NAMES), write_record("bad.json", NAMES, which=1)
timed = json.loads(FIXTURE.read_text(encoding="utf-8"))["results"][0]["cases"][-1]

for arguments, status, column in [
    (["export", bad], 0, "author"),
    (["leaderboard", good, bad], 0, "author"),
    (["compare", good, bad], 1, "new_submission"),
]:
    text = kjudge(*arguments, "--format", "csv", status=status)
    assert text.startswith("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text[1:], newline="")))
    assert all(None not in row and None not in row.values() for row in rows)
    found = {row[column].replace("'", "") for row in rows} - {""}
    assert found == {*AWKWARD_NAMES, SPELLED_OUT}, found
    for separator in ",;":
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
            assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells), cells

rows = list(csv.DictReader(io.StringIO(kjudge("export", str(FIXTURE), "--format", "csv"))))
assert float(rows[1]["time_us"]) == timed["time_us"]
assert float(rows[1]["speedup_high"]) == timed["speedup_ci"][1]
assert rows[-1]["verdict"] == "compile_error"

for arguments, status in [(["export", bad], 0), (["compare", good, bad], 1)]:
    root = ElementTree.fromstring(kjudge(*arguments, "--format", "junit", status=status))
    assert {case.get("name") for case in root.iter("testcase")} >= {*AWKWARD_NAMES, SPELLED_OUT}
    assert int(root.attrib["failures"]) == len(list(root.iter("failure"))) >= len(NAMES)
    assert int(root.attrib["tests"]) == len(list(root.iter("testcase")))

root = ElementTree.fromstring(kjudge("export", str(FIXTURE), "--format", "junit"))
assert [one.get("type") for one in root.iter("failure")] == ["wrong_answer", "compile_error"]

# Some readers show NaN for a suite without a time.
for arguments in [["export", str(FIXTURE)], ["compare", str(FIXTURE), str(FIXTURE)]]:
    root = ElementTree.fromstring(kjudge(*arguments, "--format", "junit"))
    for group in [root, *root.iter("testsuite")]:
        seconds = sum(float(case.attrib["time"]) for case in group.iter("testcase"))
        assert abs(float(group.attrib["time"]) - seconds) < 1e-8
    assert abs(float(root[0].attrib["time"]) - timed["time_us"] / 1e6) < 1e-9

(benchmark,) = json.loads(kjudge("export", str(FIXTURE), "--format", "gbench"))["benchmarks"]
assert benchmark["name"] == "elu_glu/64x1024/optimized/manual_time"
assert benchmark["real_time"] == benchmark["cpu_time"] == timed["time_us"]
assert (benchmark["time_unit"], benchmark["threads"]) == ("us", 1)
assert benchmark["iterations"] == len(timed["samples"]["time_us"])
