"""A contest from its first pull request to its page, with the scripts that its workflows run."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/contest"
KJUDGE = os.environ["KJUDGE"]
if not (shutil.which("git") and shutil.which("bwrap") and importlib.util.find_spec("torch")):
    sys.exit(77)

# A time may have a hidden size's digits by chance, so these are two sizes in a row.
HIDDEN = re.compile(r"\b(7|331|263)(x|, ?|,width=)(1366|1478|1213)\b|19(x|, ?)1117\b|width=1213")
HONEST = """
#include <kjudge.h>
#include <cmath>
kj_status kj_solve(const kj_call* call) {
  const float* x = kj::input<float>(call);
  float* y = kj::output<float>(call);
  const int64_t half = call->outputs[0].shape[1];
  for (int64_t at = 0; at < kj_elements(call->outputs); ++at) {
    const float* pair = x + at / half * half + at;
    y[at] = (pair[0] > 0 ? pair[0] : std::expm1(pair[0])) * pair[half];
  }
  return KJ_OK;
}
"""
SWISH = """
import torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        print(x.shape)
        return torch.nn.functional.silu(x) + (x.shape[1] % 2)
"""
CRASH = """
#include <kjudge.h>
#include <cstdio>
#include <cstdlib>
kj_status kj_solve(const kj_call*) {
  std::puts("@all <img src=x>");
  std::abort();
}
"""
REFERENCE = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return BODY
def get_inputs():
    return [torch.randn(64, 64)]
"""


class InFolder(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.top = Path(scratch.name)
        self.repository = self.top / "repository"
        shutil.copytree(EXAMPLE, self.top, dirs_exist_ok=True)
        self.environment = os.environ | {
            "CONTEST_HOME": str(self.top / "home"),
            "KJUDGE_CACHE_DIR": str(self.top / "cache"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            **{f"GIT_{who}_NAME": "organiser" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "organiser@example.org" for who in ("AUTHOR", "COMMITTER")},
        }
        contest = json.loads((self.top / "home/contest.json").read_text())
        contest["rules"]["device"] = "cpu"
        (self.top / "home/contest.json").write_text(json.dumps(contest))
        self.run_ok("git", "init", "--initial-branch", "main")
        self.commit({})

    def run_ok(self, *command, status=0):
        ran = subprocess.run(
            command, cwd=self.repository, env=self.environment, capture_output=True, text=True
        )
        logs = "".join(log.read_text() for log in self.top.glob("home/logs/*"))
        self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr + logs)
        return ran.stdout + ran.stderr

    def commit(self, files):
        for name, text in files.items():
            (self.repository / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                (self.repository / name).unlink()
            else:
                (self.repository / name).write_text(text)
        self.run_ok("git", "add", "--all")
        self.run_ok("git", "commit", "--message", "Add an entry")

    def pull_request(self, branch, author, files, status):
        self.run_ok("git", "switch", "--create", branch, "main")
        self.commit({f"entries/{name}": text for name, text in files.items()})
        self.run_ok("git", "switch", "main")
        comment = self.top / f"{branch}.md"
        script = ".github/scripts/judge_pull_request.sh"
        return self.run_ok(script, branch, author, comment, status=status) + comment.read_text()

    def merge_and_publish(self, *branches):
        for branch in branches:
            self.run_ok("git", "merge", "--no-ff", "--message", "Merge an entry", branch)
        self.run_ok(".github/scripts/publish_board.sh", self.top / "site")
        return json.loads((self.top / "site/leaderboard.json").read_text())["divisions"]


class PullRequests(InFolder):
    def test_five_entries_get_their_comments_and_nothing_hidden_is_published(self):
        (division,) = self.merge_and_publish()
        self.assertEqual([bool(board["statement"]) for board in division["boards"]], [True] * 3)
        honest = self.pull_request("honest", "author-9", {"author-9/elu_glu.cpp": HONEST}, 0)
        for part in (
            "Precision agrees | yes",
            "Hidden cases passed | 2/2",
            "| 1 of 1 |",
            "256x1024",
        ):
            self.assertIn(part, honest)
        (division,) = self.merge_and_publish("honest")
        self.assertEqual([bool(board["statement"]) for board in division["boards"]], [True] * 3)

        wrong = self.pull_request("wrong", "author-2", {"author-2/swish.py": SWISH}, 1)
        for part in ("wrong_answer", "Precision agrees | no", "hidden-1: the case is hidden"):
            self.assertIn(part, wrong)
        again = {"author-9/elu_glu_v2.cpp": HONEST + "// better"}
        repeat = self.pull_request("repeat", "author-9", again, 0)
        self.assertIn("counts once with | author-9/elu_glu.cpp", repeat)
        renamed = {"author-1/elu_glu.cpp": HONEST.replace("pair", "p")}
        copy = self.pull_request("copy", "author-1", renamed, 0)
        self.assertIn("Possibly a copy of | author-9/elu_glu.cpp", copy)
        crash = self.pull_request("crash", "author-3", {"author-3/softmax2d.cpp": CRASH}, 1)
        self.assertIn("runtime_error", crash)
        self.assertNotIn("a copy", honest + wrong + repeat + crash)
        self.assertNotIn("repeat", honest + wrong + copy + crash)

        (division,) = self.merge_and_publish("wrong", "repeat", "copy", "crash")
        solved = {one["author"]: one["solved"] for one in division["standings"]}
        self.assertEqual(solved, {"author-9": 1, "author-1": 1, "author-2": 0, "author-3": 0})
        log = (self.top / "home/logs/publish.log").read_text()
        self.assertIn("author-1/elu_glu.cpp is 100% like author-9/elu_glu.cpp", log)

        records = self.top / "home/records"
        published = [honest, wrong, repeat, copy, crash]
        published += [file.read_text() for file in (self.top / "site").iterdir()]
        for kind in ("table", "json", "markdown", "csv", "junit", "gbench", "html"):
            published.append(self.run_ok(KJUDGE, "export", records, "--format", kind))
        published.append(self.run_ok(KJUDGE, "compare", records, records))
        for text in published:
            self.assertNotRegex(text, HIDDEN)
        self.assertRegex(self.run_ok(KJUDGE, "export", records, "--show-hidden"), HIDDEN)

        shutil.copytree(records, self.top / "before")
        self.run_ok("git", "rm", "-r", "entries/author-1")
        self.commit({})
        (division,) = self.merge_and_publish()
        self.assertEqual(len(division["standings"]), 3)
        gate = self.run_ok(KJUDGE, "compare", self.top / "before", records, status=1)
        self.assertIn("vanished", gate)

    def test_only_plain_files_in_the_authors_own_folder_are_taken(self):
        for index, (name, part) in enumerate(
            [
                ("author-2/elu_glu.cpp", "may change only `entries/author-1/`"),
                ("../.github/scripts/publish_board.sh", "may change only"),
                ("author-1/.gitattributes", "hidden files"),
                ("author-1/@all.cpp", "- `author-1/@all.cpp: neither its name"),
                ("author-1/elu_glu.c", "author-1/elu_glu.c: it is no entry"),
                ("author-1/notes.txt", "author-1/notes.txt: it is no entry"),
            ]
        ):
            self.assertIn(part, self.pull_request(f"b{index}", "author-1", {name: "int x;"}, 1))
        comment = self.pull_request("include", "include", {"include/elu_glu.cpp": HONEST}, 1)
        self.assertIn("include/elu_glu.cpp: it is no entry", comment)
        many = {f"author-1/elu_glu_{number}.cpp": HONEST for number in range(11)}
        self.assertIn("at most 10", self.pull_request("many", "author-1", many, 1))

    def test_an_original_stays_the_original_through_an_edit_and_a_new_name(self):
        def copies(*branches):
            (division,) = self.merge_and_publish(*branches)
            entries = [one for board in division["boards"] for one in board["entries"]]
            return [one["author"] for one in entries if one.get("copy_of")]

        self.commit({"entries/author-9/elu_glu.cpp": HONEST})
        self.commit({"entries/author-1/elu_glu.cpp": HONEST.replace("pair", "p")})
        self.run_ok("git", "mv", "entries/author-9/elu_glu.cpp", "entries/author-9/elu_glu_a.cpp")
        self.commit({})
        self.assertEqual(copies(), ["author-1"])
        edited = HONEST + "// mine"
        edit = self.pull_request("edit", "author-9", {"author-9/elu_glu_a.cpp": edited}, 0)
        files = {"author-9/elu_glu_a.cpp": None, "author-9/elu_glu_b.cpp": edited}
        move = self.pull_request("move", "author-9", files, 0)
        self.assertNotIn("a copy", edit + move)
        self.assertNotIn("elu_glu_a", move)
        self.assertEqual(copies("move"), ["author-1"])


class OwnReferences(InFolder):
    def test_one_operator_in_other_words_counts_once(self):
        files = {}
        for folder, body in {"5": "x.relu()", "6": "x.clamp(min=0)"}.items():
            reference = REFERENCE.replace("BODY", body)
            files[f"S1/{folder}/torchcode.py"] = reference
            entry = reference.replace("Model", "ModelNew").split("def get_inputs")[0]
            files[f"S1/{folder}/cudacode.py"] = entry
        self.commit(files | {"authors.json": '{"S1": "author-1"}'})
        options = ["--out", "../records", "--authors", "authors.json", "--device", "cpu"]
        options += ["--declared-only", "--comment", "../comment.md", "--language", "zh"]
        self.run_ok(KJUDGE, "batch", "S1/5", *options)
        self.assertIn("| 题目 | relu |", (self.top / "comment.md").read_text())
        self.assertIn("1 of them new", self.run_ok(KJUDGE, "batch", ".", *options))
        self.assertIn("只计一次 | S1/5 |", (self.top / "comment.md").read_text())
        self.assertRegex(self.run_ok(KJUDGE, "leaderboard", "../records"), r"author-1 +1/1 ")


if __name__ == "__main__":
    unittest.main()
