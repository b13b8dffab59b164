"""A checkout of a platform's problems: listing it, and judging a folder of entries against it."""

import json
import os
import subprocess
import unittest

from pointers_test import CHALLENGE, SOLVE, PairTest


def kjudge(*words):
    command = [os.environ["KJUDGE"], *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class ProblemSet(PairTest):
    def put(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def setUp(self):
        super().setUp()
        self.problems = self.folder / "problems"
        for name in ("easy/1_total", "hard/2_total", "old/1_total"):
            self.put(f"problems/{name}/challenge.py", CHALLENGE)

    def test_a_folder_lists_its_problems_and_says_what_it_left_out(self):
        listed = " ".join(kjudge("list", self.problems).stdout.split())
        self.assertIn(f"2_total {self.problems}/hard/2_total", listed)
        self.assertIn("an earlier problem is called 1_total too", listed)

    def test_a_problem_lists_its_cases(self):
        listed = kjudge("list", self.problems / "easy/1_total").stdout
        self.assertRegex(listed, r"functional2 +check")
        self.assertRegex(listed, r"performance +timed")

    def test_a_batch_finds_each_entrys_problem_by_its_name_or_its_words(self):
        self.put("entries/a/1_total.py", SOLVE)
        self.put("entries/b/mine.py", "#!POPCORN leaderboard 2_total" + SOLVE.replace("+=", "-="))
        out = self.folder / "records"
        flags = ["--problems", self.problems, "--out", out, "--suite", "contest", "--no-sandbox"]
        ran = kjudge("batch", self.folder / "entries", *flags, "--device", "cpu")
        results = [json.loads(one.read_text())["results"][0] for one in out.glob("*.json")]
        self.assertEqual(
            {one["task"]: one["verdict"] for one in results},
            {"1_total": "accepted", "2_total": "wrong_answer"},
            ran.stdout + ran.stderr,
        )


if __name__ == "__main__":
    unittest.main()
