"""A checkout of a platform's problems: listing it, and judging a folder of entries against it."""

import json
import os
import subprocess
import unittest

from pointers_test import CHALLENGE, PROBLEM, SOLUTION, SOLVE, PairTest


def kjudge(*words, cwd=None):
    command = [os.environ["KJUDGE"], *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, cwd=cwd)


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

    def test_a_folder_is_listed_however_it_is_named_and_whatever_it_holds(self):
        self.put("bench/level1/19_ReLU.py", "")
        (self.folder / "chosen").mkdir()
        (self.folder / "chosen/2_total").symlink_to(self.problems / "hard/2_total")
        (self.folder / "chosen/loop").symlink_to(self.folder)
        rows = {
            "problems/hard": "2_total ./problems/hard/2_total/",
            "chosen": "2_total ./chosen/2_total/",
            "bench": "19_ReLU --reference bench/level1/19_ReLU.py",
        }
        for word, row in rows.items():
            listed = kjudge("list", word, cwd=self.folder)
            self.assertEqual(listed.stdout.split(), f"problem path {row}".split(), listed.stderr)

    def test_a_path_above_or_inside_a_problem_is_explained(self):
        self.put("one/task.yml", "")
        causes = {"problems": "holds 2 problems; name one", "one/task.yml": "name its folder"}
        for word, cause in causes.items():
            self.assertIn(cause, kjudge("run", word, cwd=self.folder).stderr)

    def test_a_batch_takes_only_whole_names_and_says_what_it_left_out(self):
        self.put("problems/easy/3_dot_product/challenge.py", CHALLENGE)
        self.put("problems/easy/4_softmax/challenge.py", CHALLENGE)
        self.put("entries/a/Dot Product.cu", "")
        self.put("entries/a/my_softmax2d.cu", "void kj_solve();")
        self.put("entries/a/sparse_3_dot_product.cu", "")
        self.put("entries/a/masked_attention.cu", "")
        self.put("entries/a/total.py", SOLVE)
        self.put("entries/a/mine.json", json.dumps({"spec": {}, "definition": "absent"}))
        self.put("entries/a/cut.json", '{"spec": {}, "sources": [')
        self.put("entries/a/helper.py", "")
        words = ["batch", "entries", "--out", "records", "--dry-run", "--problems"]
        ran = kjudge(*words, "problems", cwd=self.folder)
        self.assertIn("Dot Product.cu (3_dot_product, by a)", ran.stdout)
        self.assertIn("my_softmax2d.cu (softmax2d, by a)", ran.stdout)
        self.assertIn('no problem is called "sparse_3_dot_product"', ran.stderr)
        self.assertIn('no problem is called "masked_attention"', ran.stderr)
        self.assertIn("total.py: it may be for 1_total or 2_total", ran.stderr)
        self.assertIn('mine.json: no problem is called "absent"', ran.stderr)
        self.assertIn("cut.json: it is not valid JSON", ran.stderr)
        self.assertNotIn("helper.py", ran.stdout + ran.stderr)
        self.assertIn("absent is no folder", kjudge(*words, "absent", cwd=self.folder).stderr)

    def test_an_entrys_function_tells_two_platforms_namesakes_apart(self):
        self.put("mixed/7_leaky_relu/challenge.py", CHALLENGE)
        self.put("mixed/leaky-relu/def.py", PROBLEM)
        self.put("mixed/leaky-relu/problem.md", "")
        self.put("entries/a/leaky_relu.py", SOLVE)
        self.put("entries/b/leaky_relu.py", SOLUTION)
        words = ["batch", "entries", "--out", "records", "--dry-run", "--problems", "mixed"]
        listed = kjudge(*words, cwd=self.folder).stdout
        self.assertIn("(7_leaky_relu, by a)", listed)
        self.assertIn("(leaky-relu, by b)", listed)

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
