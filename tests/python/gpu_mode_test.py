"""Problems in GPU MODE's format, and their entries."""

import json
import os
import subprocess
import textwrap
import unittest

from pairs import DEVICE, SEED, PairTest, engine

from kjudge import UsageError

TASK = """\
files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "task.py", "source": "types.py"}
  - {"name": "utils.py", "source": "../shared.py"}
  - {"name": "reference.py", "source": "reference.py"}
lang: "py"
"""
CASES = "tests:\n  - {size: 300, seed: 7}\n"
SHARED = """\
import torch

def near(got, expected, rtol):
    return bool(((got - expected).abs() <= rtol * expected.abs()).all())
"""
HEAD = f"import dataclasses, torch\nfrom utils import near\nDEVICE = {DEVICE!r}\n"
NOISE = """
def noise(size, seed):
    source = torch.Generator(device=DEVICE)
    source.manual_seed(seed)
    return torch.randn(size, generator=source, device=DEVICE)
"""


def reference(data="noise(size, seed)", answer="return data.exp()", rtol=1e-5, more=""):
    return (
        f"{HEAD}{NOISE}\ndef generate_input(size, seed):\n    return {data}\n"
        f"def ref_kernel(data):\n    {answer}\n"
        "def check_implementation(data, output):\n"
        f"    return near(output, ref_kernel(data), {rtol}), 'too far'\n{textwrap.dedent(more)}"
    )


class GpuModeTest(PairTest):
    def problem(self, source, cases=CASES, task=TASK):
        folder = self.folder / f"set{len(list(self.folder.iterdir()))}" / "problem"
        folder.mkdir(parents=True)
        (folder.parent / "shared.py").write_text(SHARED)
        (folder / "types.py").write_text("input_t = output_t = object\n")
        (folder / "reference.py").write_text(source)
        (folder / "task.yml").write_text(task + cases)
        return folder

    def result(self, folder, body=None, more="", **options):
        entry = None
        if body is not None:
            entry = f"import torch\nfrom task import input_t\n{more}\n"
            entry += f"def custom_kernel(data: input_t):\n    {body}\n"
        options = {"timed": False, "declared_only": True, "fail_fast": True} | options
        return engine().run(folder, submission=entry, seed=SEED, **options).record["results"][0]

    def verdict(self, folder, body, verdict, theirs=None, **options):
        result = self.result(folder, body, **options)
        self.assertEqual(result["verdict"], verdict, result.get("message"))
        if theirs is not None:
            self.assertEqual(result["platform"]["passes"], theirs)
        return result


class Cases(GpuModeTest):
    def test_tests_are_checked_and_benchmarks_timed_against_the_reference_itself(self):
        cases = (
            "tests: [{size: 90, seed: 1}, {size: 9, seed: 2}]\nbenchmarks: [{size: 40, seed: 3}]"
        )
        folder = self.problem(reference(), cases)
        (folder / "task.yml").write_text("\ufeff" + (TASK + cases).replace("\n", "\r\n"))
        listed = {"problems": [{"directory": f"{folder.parent.name}/problem", "name": "exp-v2"}]}
        folder.parent.with_suffix(".yaml").write_text(json.dumps(listed))
        result = self.verdict(folder, None, "accepted", True, timed=True, suite="contest")
        self.assertEqual((result["task"], result["submission"]["name"]), ("exp-v2", "torch:eager"))
        self.assertEqual(
            [(one["id"], one["settings"], "time_us" in one) for one in result["cases"]],
            [
                ("test.0", {"size": "90"}, False),
                ("test.1", {"size": "9"}, False),
                ("benchmark.0", {"size": "40"}, True),
            ],
        )

    def test_keywords_keep_their_types(self):
        more = """
            def generate_input(**case):
                assert case == dict(n=-3, x=0.5, on=True, off=False, axis="n", text="7", m=[1, 2])
                return torch.randn(50, device=DEVICE)
        """
        cases = 'tests: [{n: -3, x: 0.5, on: True, off: false, axis: n, text: "7", m: [1, 2]}]'
        self.verdict(self.problem(reference(more=more), cases), None, "accepted")

    def test_lines_may_end_in_carriage_returns(self):
        folder = self.problem(reference())
        task = folder / "task.yml"
        task.write_text(("# a comment\n" + task.read_text()).replace("\n", "\r"))
        listed = subprocess.check_output([os.environ["KJUDGE"], "list", folder], text=True)
        self.assertRegex(listed, r"test.0 +check")

    def test_a_variant_finds_what_the_problems_own_inputs_hide(self):
        folder = self.problem(reference(answer="return data.softmax(0)"))
        body = "return data.exp() / data.exp().sum()"
        result = self.verdict(folder, body, "wrong_answer", True, declared_only=False)
        self.assertTrue(result["message"].startswith("test.0:scaled: "), result["message"])

    def test_inputs_are_fresh_and_the_seed_keeps_its_size(self):
        # With a huge seed every value would round to the same float, and any order be right.
        folder = self.problem(reference("noise(size, 5) + seed", "return data.sort()[0]"))
        self.verdict(folder, "return data.clone()", "wrong_answer")
        folder = self.problem(reference("noise(size, 5)"))
        cached = "kept.append(data.exp()); return kept[0]"
        self.verdict(folder, cached, "wrong_answer", more="kept = []")
        known = "return reference.noise(300, 5).exp()"
        self.verdict(folder, known, "wrong_answer", more="import reference")


class Data(GpuModeTest):
    def test_an_entry_may_use_an_output_buffer_or_not(self):
        data = "noise(size, seed), torch.empty(size, device=DEVICE)"
        for answer in ("data[1][...] = data[0].exp(); return data[1]", "return data[0].exp()"):
            with self.subTest(answer):
                folder = self.problem(reference(data, answer))
                self.verdict(folder, "return torch.exp(data[0], out=data[1])", "accepted", True)
                self.verdict(folder, "return data[0].exp()", "accepted", True)
        self.verdict(folder, "return data[1].add_(data[0].exp())", "wrong_answer", False)
        result = self.verdict(folder, "return data[0].exp_()", "rule_violation")
        self.assertIn("data[0]", result["message"])

    def test_objects_hold_tensors_and_each_call_gets_a_new_cache(self):
        more = """
            @dataclasses.dataclass
            class Config:
                gain: torch.Tensor

            class Cache(torch.nn.Module):
                def __init__(self, rows):
                    super().__init__()
                    self.register_buffer("rows", rows)
                    self.length = 1

                def forward(self, row):
                    self.rows[self.length] = row
                    self.length += 1
                    return self.rows

            def generate_input(size, seed):
                rows = torch.zeros(2, size, device=DEVICE)
                rows[0] = noise(size, seed)
                return Config(noise(size, seed + 1)), {"x": noise(size, seed + 2)}, Cache(rows)
        """
        answer = "return data[2](data[0].gain * data[1]['x'])"
        folder = self.problem(reference(answer=answer, more=more))
        self.verdict(folder, answer, "accepted", True)
        self.verdict(folder, "return data[2](data[1]['x'])", "wrong_answer", False)

    def test_a_reference_may_answer_in_float64_where_entries_do_not(self):
        folder = self.problem(reference(answer="return data.double().exp()"))
        self.verdict(folder, "return data.exp()", "accepted", True)
        self.verdict(folder, "return data.double().exp()", "accepted", True)


class Checks(GpuModeTest):
    def test_an_older_check_returns_a_message_and_can_decide(self):
        more = """
            def check_implementation(data, output):
                return "" if (output - ref_kernel(data)).abs().max() < 1 else "off by one"
        """
        folder = self.problem(reference(answer="return data / 1000", more=more))
        self.verdict(folder, "return data * 0", "wrong_answer", True)
        self.verdict(folder, "return data * 0", "accepted", True, tolerance="platform")
        result = self.verdict(
            folder, "return data + 9", "wrong_answer", False, tolerance="platform"
        )
        self.assertIn("off by one", result["message"])

    def test_lower_precision_passes_only_where_the_check_permits_it(self):
        half = "return data.half().exp()"
        self.verdict(self.problem(reference()), half, "wrong_answer", False)
        folder = self.problem(reference(rtol=1e-2))
        result = self.verdict(folder, half, "accepted", True, declared_only=False)
        self.assertIn("16-bit", result["cases"][1]["message"])
        self.verdict(folder, "return data.exp() * 1.1", "wrong_answer", False)

    def test_an_answer_that_the_check_refuses_gets_none_of_its_leeway(self):
        folder = self.problem(reference(answer="return 100 * data", rtol=1e-2))
        self.verdict(folder, "return 100 * data * 1.001", "accepted", True)
        self.verdict(folder, "return 100 * data + 0.3", "wrong_answer", False)

    def test_products_that_the_check_permits_in_tf32_pass_the_variants_too(self):
        data = "noise(size * size, seed).view(size, size)"
        folder = self.problem(reference(data, "return data @ data", rtol=1e-3))
        tf32 = "a = (data.view(torch.int32) & -8192).view(torch.float32); return a @ a"
        self.verdict(folder, tf32, "wrong_answer", False)  # its errors near zero are too large
        positive = self.problem(reference(data + ".abs()", "return data @ data", rtol=1e-3))
        self.verdict(positive, tf32, "accepted", True, declared_only=False)
        half = "a = data.bfloat16().float(); return a @ a"
        self.verdict(folder, half, "wrong_answer")

    def test_tf32_may_round_in_its_own_way_before_a_kink(self):
        data = "noise(size * size, seed).view(size, size)"
        bend = "def bend(x):\n    return (x / 100).relu().sigmoid() + 0.3\n"
        cases = "tests: [{size: 500, seed: 7}]"
        folder = self.problem(reference(data, "return bend(data @ data)", 1e-3, bend), cases)
        even = "def even(x):\n    bits = x.view(torch.int32)\n"
        even += "    return (bits + 4095 + (bits >> 13 & 1) & -8192).view(torch.float32)"
        folded = "y = bend(even(data / 1.1) @ even(data * 1.1)); "
        options = {"more": bend + even, "declared_only": False, "case": "test.0:scaled"}
        self.verdict(folder, folded + "return y", "accepted", **options)
        self.verdict(folder, folded + "y[5, 5] = -y[5, 5]; return y", "wrong_answer", **options)

    def test_a_check_of_properties_takes_any_right_answer(self):
        more = """
            def check_implementation(data, output):
                root, size = output
                return near(root * root, data, 1e-5) and near(size, data.sum(), 1e-4), "no root"
        """
        answer = "return data.sqrt(), data.sum()"
        folder = self.problem(reference("noise(size, seed).exp()", answer, more=more))
        self.verdict(folder, "return -data.sqrt(), data.sum()", "accepted", True)
        result = self.verdict(folder, "return data / 2, data.sum()", "wrong_answer", False)
        self.assertIn("no root", result["message"])

    def test_the_check_decides_where_the_reference_rounds_on_purpose(self):
        answer = "return (data * 300).bfloat16().float().sin()"
        folder = self.problem(reference(answer=answer))
        self.verdict(folder, answer, "accepted", True)
        self.verdict(folder, "return (data * 300).sin()", "wrong_answer", False)

    def test_a_problem_of_two_passes(self):
        source = HEAD + textwrap.dedent("""
            ATOL = RTOL = 1e-5
            def generate_inputs(rows, size, seed=1):
                torch.manual_seed(seed)
                return tuple(torch.randn(2, rows, size, device=DEVICE).clone() for _ in "xg")
            def reference_forward(x):
                return x.sin()
            def reference_backward(x, g):
                return g * x.cos()
        """)
        task = TASK.replace(
            "lang", "  - {name: eval.py, source: eval.py}\nconfig: {main: eval.py}\nlang"
        )
        folder = self.problem(source, "tests: [{size: 50}]", task)
        (folder / "eval.py").write_text(
            "ROWS = 3\ndef test(entry, n):\n    x, g = generate_inputs(ROWS, n)\n"
            "    entry.sine_forward(x), entry.sine_backward(x, g)\n"
        )
        passes = "sine_forward = torch.sin\nsine_backward = lambda x, g: g * x.{}()"
        result = self.verdict(folder, "pass", "accepted", True, more=passes.format("cos"))
        self.assertEqual(result["cases"][0]["shape"], [2, 3, 50])
        self.verdict(folder, "pass", "wrong_answer", False, more=passes.format("sin"))
        self.assertIn("sine_forward", self.verdict(folder, "pass", "compile_error")["message"])


class Refusals(GpuModeTest):
    def test_what_the_machine_lacks_is_skipped_and_never_the_entrys_fault(self):
        problems = {
            "several GPUs": self.problem(reference(), CASES + "multi_gpu: true\n"),
            "package absent_package": self.problem("import absent_package.part\n" + reference()),
        }
        if DEVICE == "cpu":
            float4 = "noise(size, seed).view(torch.float4_e2m1fn_x2)"
            problems["Blackwell"] = self.problem(reference(float4))
        for cause, folder in problems.items():
            with self.subTest(cause):
                result = self.verdict(folder, "pass", "skipped", more="import absent_package")
                self.assertIn(cause, result["message"])

    def test_a_malformed_problem_names_its_file_and_field(self):
        laughs = "a: &a [1, 2]\nb: &b [*a, *a]\ntests: [{size: *b}]"
        for task, cause in [
            ("", "task.yml is empty"),
            (TASK + "tests: [{size: 1]", r"task.yml:7: this is not valid YAML"),
            (TASK, "has no tests and no benchmarks"),
            (TASK + "tests: 3", r'task.yml:7: tests is "3", but must be a list'),
            (TASK + "tests: [{seed: soon}]", r"tests\[0\].seed .* must be a whole number"),
            (TASK + "tests: [{n: 1, n: 2}]", r"tests\[0\].n is given twice"),
            (TASK + "tests: [{a b: 1}]", r"tests\[0\].a b is not a name"),
            (TASK + laughs, r"tests\[0\].size\[0\] is a list"),
            (TASK + "tests: [" + "{n: 1}, " * 257 + "]", "limit of 256"),
            (TASK + "#" * 2**20, "task.yml"),
            (TASK.replace('"py"', "rust") + CASES, 'lang is "rust"'),
            (TASK.replace("types.py", "gone.py") + CASES, r"files\[1\].source .*gone.py"),
            (TASK.replace("../shared", "../../../shared") + CASES, "at most 2 folders up"),
            (TASK.replace('"task.py"', "../task.py") + CASES, r"files\[1\].name .* plain file"),
            (TASK.replace('"name": "ref', '"name": "x') + CASES, "files stages no reference.py"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(UsageError, cause):
                self.result(self.problem(reference(), "", task))

    def test_a_malformed_reference_is_named_and_never_the_entrys_fault(self):
        with self.assertRaisesRegex(UsageError, "reference.py does not define generate_input"):
            self.result(self.problem(HEAD))
        unusable = "def check_implementation(data, output):\n    return None, 1, 2\n"
        for folder, cause in [
            (self.problem(reference() + "def ("), "reference.py: importing it failed"),
            (self.problem(reference(), "tests: [{width: 3}]"), "task.yml: tests[0] does not fit"),
            (self.problem(reference(more=unusable)), "check_implementation returned a tuple"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.verdict(folder, "pass", "judge_error")["message"])


if __name__ == "__main__":
    unittest.main()
