"""LeetGPU's and Tensara's problems, whose entries are handed their outputs."""

import textwrap
import unittest

from pairs import DEVICE, SEED, PairTest, engine, within

from kjudge import UsageError

# y = gain * x and its total, with each kind of case that LeetGPU has.
CHALLENGE = """
import ctypes
import torch
from core.challenge_base import ChallengeBase, OutTensor, RandTensor

FLOATS = ctypes.POINTER(ctypes.c_float)

class Challenge(ChallengeBase):
    name, atol, rtol, num_gpus = "Scaled total", 1e-2, 1e-5, 1

    def get_solve_signature(self):
        return {"x": (FLOATS, "in"), "gain": (ctypes.c_float, "in"), "y": (FLOATS, "out"),
                "total": (FLOATS, "out"), "n": (ctypes.c_int, "in")}

    def reference_impl(self, x, gain, y, total, n):
        assert x.dtype == torch.float32
        torch.mul(x, gain, out=y)
        total[0] = y.sum()

    def case(self, x):
        return {"n": len(x), "x": x, "gain": 1.5, "y": torch.empty_like(x),
                "total": torch.zeros(1, device=self.device)}

    def generate_example_test(self):
        return self.case(torch.tensor([1.0, 2.0], device=self.device))

    def generate_functional_test(self):
        torch.manual_seed(7)
        return [self.case(torch.randn(n, device=self.device)) for n in (3, 33)]

    def generate_performance_test(self):
        return {"x": RandTensor((300,), 1.0, 2.0), "gain": 2.0, "y": OutTensor((300,)),
                "total": torch.zeros(1, device=self.device), "n": 300}
"""

SOLVE = """
def solve(x, gain, y, total, n):
    y.copy_(x * gain)
    total += y.sum()
"""

PROBLEM = """
import torch
from problem import Problem

class row_sums(Problem):
    is_exact = False
    parameters = [
        {"name": "x", "type": "float", "pointer": True, "const": True},
        {"name": "gain", "type": "float", "pointer": False, "const": False},
        {"name": "sums", "type": "float", "pointer": True, "const": False},
        {"name": "shape", "type": "size_t", "pointer": True, "const": True},
    ]

    def __init__(self):
        super().__init__(name="row-sums")

    def reference_solution(self, x, gain):
        return x.sum(1) * gain

    def generate_test_cases(self):
        return [self.case(f"{rows} x 9", rows, self.get_seed(self.name)) for rows in (300, 301)]

    def case(self, name, rows, seed):
        def create_inputs():
            generator = torch.Generator(device="cuda").manual_seed(seed)
            dtype = self.param_dtype("x")
            return torch.randn(rows, 9, device="cuda", dtype=dtype, generator=generator), 0.5
        return {"name": name, "dims": (rows, 9), "create_inputs": create_inputs}

    def generate_sample(self):
        create_inputs = lambda: (torch.tensor([[1.0, 2.0]], device="cuda"), 3.0)
        return {"name": "1x2", "dims": (1, 2), "create_inputs": create_inputs}

    def verify_result(self, expected, actual):
        assert not actual.is_cuda
        return torch.allclose(actual, expected, rtol=1e-5, atol=0.1), {"why": "too far"}

    def get_extra_params(self, case):
        return [torch.tensor(case["dims"])]
"""

SOLUTION = """
def solution(x, gain, sums, shape):
    assert not shape.is_cuda
    sums += x.sum(1) * gain
"""


def native(head, body, before=""):
    """A function whose body is one thread's work on either device."""
    name, _, rest = head.partition("(")
    if DEVICE == "cpu":
        return f'#include <cstddef>\nextern "C" void {head} {{ {before} {body} }}\n'
    given = [one.strip() for one in rest[:-1].split(",")]
    names = ", ".join(one.split()[-1] for one in given)
    return (
        f"__global__ void work({rest} {{ {body} }}\n"
        f'extern "C" void {name}({rest} {{ {before} work<<<1, 1>>>({names}); '
        "cudaDeviceSynchronize(); }\n"
    )


def c_solve(last="n"):
    body = f"for (int i = 0; i < {last}; ++i) *total += y[i] = gain * x[i < n ? i : 0];"
    return native("solve(const float* x, float gain, float* y, float* total, int n)", body)


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


class PointerTest(PairTest):
    def problem(self, text):
        folder = self.folder / f"problem{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        (folder / self.file).write_text(text)
        return folder

    def run_on(self, folder, entry=None, timed=False, **options):
        if entry is not None:
            suffix = ".py" if "def " in entry else ".cpp" if DEVICE == "cpu" else ".cu"
            path = self.folder / f"entry{len(list(self.folder.iterdir()))}{suffix}"
            path.write_text(textwrap.dedent(entry))
            options["submission"] = path
        ran = engine().run(folder, timed=timed, seed=SEED, fail_fast=True, **options)
        return ran.record["results"][0]

    def verdict(self, verdict, folder, entry=None, saying="", **options):
        result = self.run_on(folder, entry, **options)
        self.assertEqual(result["verdict"], verdict, result.get("message"))
        self.assertIn(saying, result.get("message", ""))
        return result

    def assert_malformed(self, text, *faults):
        for old, new, saying in faults:
            with self.subTest(saying), self.assertRaises(UsageError) as refusal:
                self.run_on(self.problem(changed(text, old, new)))
            self.assertIn(f"{self.file}: {saying}", str(refusal.exception))


def ids(result, timed=False):
    return [one["id"] for one in result["cases"] if not timed or "time_us" in one]


class LeetGpu(PointerTest):
    file = "challenge.py"

    def test_cases_that_found_no_memory_are_listed_again(self):
        short_once = f"""if not hasattr(torch, "lacked") and {within("workloads")}:
            torch.lacked = True
            raise torch.cuda.OutOfMemoryError()
        torch.manual_seed(7)"""
        usual, short = (
            self.verdict("accepted", self.problem(text), SOLVE)["cases"]
            for text in (CHALLENGE, changed(CHALLENGE, "torch.manual_seed(7)", short_once))
        )
        self.assertEqual([one["id"] for one in short], [one["id"] for one in usual])

    def test_a_c_function_is_checked_on_every_case_and_timed_on_one(self):
        saved_on_windows = "\ufeff" + CHALLENGE.replace("\n", "\r\n")
        folder = self.problem(saved_on_windows)
        result = self.verdict("accepted", folder, c_solve(), timed=True, suite="full")
        declared = [one for one in ids(result) if ":" not in one]
        self.assertEqual(declared, ["example", "functional1", "functional2", "performance"])
        self.assertEqual({one.split(":")[0] for one in ids(result) if ":" in one}, {"functional2"})
        self.assertEqual(ids(result, timed=True), ["performance"])
        self.assertEqual(result["cases"][0]["settings"], {"gain": "1.5", "n": "2"})
        self.assertTrue(result["platform"]["passes"])
        # Without float64, or with a seed that stayed fixed, there would be one.
        self.assertEqual(result["cases"][2].get("warnings", []), [])

    def test_a_write_past_an_output_is_caught(self):
        result = self.run_on(self.problem(CHALLENGE), c_solve("n + 1"), case="example")
        self.assertIn("output y", result["message"])
        self.assertEqual(result["verdict"], "rule_violation")

    def test_an_output_starts_as_zeros_only_if_the_case_makes_it_so(self):
        folder, adds = self.problem(CHALLENGE), changed(SOLVE, "y.copy_", "y.add_")
        result = self.verdict("accepted", folder, SOLVE, case="performance")
        self.assertFalse(result["own_kernel"])
        for case in ("example", "performance"):
            self.verdict("wrong_answer", folder, adds, case=case)

    def test_both_rules_are_reported_and_either_may_decide(self):
        folder, rough = self.problem(CHALLENGE), SOLVE + "    y += 1e-3\n"
        result = self.verdict("wrong_answer", folder, rough, case="performance")
        self.assertTrue(result["platform"]["passes"])
        self.verdict("accepted", folder, rough, case="performance", tolerance="platform")

    def test_a_problem_may_permit_lower_precision(self):
        halves = SOLVE + "    y.copy_(y.half())\n"
        self.verdict("wrong_answer", self.problem(CHALLENGE), halves, case="performance")
        loose = self.problem(changed(CHALLENGE, "1e-5", "1e-2"))
        self.verdict("accepted", loose, halves, case="performance")

    def test_a_tolerance_beyond_the_spread_of_the_answer_lets_no_constant_pass(self):
        offset = ("total[0] = y.sum()", "total[0] = x.sum()\n        y += 1e4")
        folder = self.problem(changed(CHALLENGE, "1e-5", "1e-2", *offset))
        entry = "def solve(x, gain, y, total, n):\n    y.copy_({})\n    total += x.sum()\n"
        self.verdict("accepted", folder, entry.format("x * gain + 1e4"), case="performance")
        self.verdict("wrong_answer", folder, entry.format("x * 0 + 10003"), case="performance")

    def test_a_stored_answer_fails_where_the_problem_fixes_its_seed(self):
        stores = """
            kept = []
            def solve(x, gain, y, total, n):
                kept.append(x * gain)
                y.copy_(kept[0])
                total += y.sum()
        """
        self.verdict("wrong_answer", self.problem(CHALLENGE), stores, case="functional2")

    def test_literal_inputs_are_not_timed_and_sorted_ones_are_not_varied(self):
        text = changed(
            CHALLENGE,
            *("RandTensor((300,), 1.0, 2.0)", "torch.arange(300.0, device=self.device)"),
            *("torch.randn(n, device=self.device)", "torch.randn(n, device=self.device).sort()[0]"),
        )
        result = self.verdict("accepted", self.problem(text), timed=True, suite="quick")
        self.assertEqual(ids(result), ["example", "functional2", "performance"])
        self.assertEqual(ids(result, timed=True), ["functional2"])

    def test_an_input_may_be_the_only_output_and_have_a_random_size(self):
        text = changed(
            CHALLENGE,
            *('"x": (FLOATS, "in")', '"x": (FLOATS, "inout")'),
            *(' "y": (FLOATS, "out"),', ""),
            *('"total": (FLOATS, "out"), ', ""),
            *("gain, y, total, n)", "gain, n)"),
            *("out=y)\n        total[0] = y.sum()", "out=x)"),
            *("(3, 33)", "(3, int(torch.randint(5, 500, ())))"),
        )
        folder = self.problem(text)
        self.verdict("accepted", folder, "def solve(x, gain, n): x *= gain", suite="contest")
        self.verdict("wrong_answer", folder, "def solve(x, gain, n): pass", case="performance")

    def test_a_module_among_the_arguments_has_fresh_weights_and_no_c_form(self):
        text = changed(
            CHALLENGE,
            *("(ctypes.c_float, ", "(torch.nn.Module, "),
            *('"gain": 1.5', '"gain": torch.nn.Linear(len(x), len(x))'),
            *('"gain": 2.0', '"gain": torch.nn.Linear(300, 300)'),
            *("torch.mul(x, gain, out=y)", "y.copy_(gain(x))"),
        )
        folder = self.problem(text)
        entry = changed(SOLVE, "x * gain", "gain.weight @ x + gain.bias")
        self.verdict("accepted", folder, entry, case="performance")
        self.verdict("unsupported", folder, c_solve(), "submit a .py file", case="example")

    def test_an_entry_of_another_form_is_told_the_right_one(self):
        folder, mangled = self.problem(CHALLENGE), c_solve().replace('extern "C" ', "")
        wanted = 'extern "C" void solve(const float* x, float gain, float* y, float* total, int n)'
        self.verdict("compile_error", folder, mangled, wanted, case="example")
        wanted = "cannot be called as solve(x, gain, y, total, n)"
        self.verdict("compile_error", folder, "def solve(x, n): pass", wanted, case="example")

    def test_what_the_machine_lacks_is_skipped(self):
        two_gpus = self.problem(changed(CHALLENGE, "1e-5, 1", "1e-5, 2"))
        self.verdict("skipped", two_gpus, SOLVE, "needs 2 GPUs")

    def test_a_malformed_challenge_is_refused_with_its_field(self):
        self.assert_malformed(
            CHALLENGE,
            ("class Challenge", "class Other", "the class Challenge is missing"),
            ("1e-5", '"tight"', "rtol is 'tight'"),
            ('(FLOATS, "in")', '(FLOATS, "up")', "get_solve_signature gives x"),
            ('"n": len(x), ', "", "generate_example_test gives no n"),
            ("(3, 33)", "range(1, 200)", "generate_functional_test returns 199 cases"),
            ("OutTensor((300,))", "OutTensor((2**40,))", "generate_performance_test gives y a"),
        )


class Tensara(PointerTest):
    file = "def.py"

    def test_a_c_function_gets_inputs_zeroed_outputs_and_then_the_extras(self):
        head = "solution(const float* x, float gain, float* sums, const size_t* shape)"
        loop = "for (size_t i = 0; i < {}; ++i) sums[i / {}] += gain * x[i];"
        entry = native(head, loop.format("shape[0] * shape[1]", "shape[1]"))
        on_device = changed(PROBLEM, 'case["dims"])', 'case["dims"], device="cuda")')
        result = self.verdict("accepted", self.problem(on_device), entry, timed=True, suite="full")
        self.assertEqual(ids(result)[:3], ["sample", "300_x_9", "300_x_9:negated"])
        self.assertEqual(ids(result, timed=True), ["300_x_9", "301_x_9"])
        self.assertEqual(result["cases"][1]["settings"], {"dims": "(300, 9)"})
        self.assertTrue(result["platform"]["passes"])

    def test_verify_result_is_reported_beside_ours_and_may_decide(self):
        folder, one = self.problem(PROBLEM), {"case": "300_x_9"}
        self.verdict("accepted", folder, SOLUTION, **one)
        result = self.verdict("wrong_answer", folder, SOLUTION + "    sums += 0.01\n", **one)
        self.assertTrue(result["platform"]["passes"])
        far = SOLUTION + "    sums += 1\n"
        self.verdict("wrong_answer", folder, far, "too far", tolerance="platform", **one)

    def test_a_stored_answer_fails_though_the_problem_fixes_its_seed(self):
        stores = """
            kept = []
            def solution(x, gain, sums, shape):
                kept.append(x.sum(1) * gain)
                sums += kept[0]
        """
        self.verdict("wrong_answer", self.problem(PROBLEM), stores, case="300_x_9")

    def test_a_problem_may_permit_lower_precision(self):
        halves, loose = SOLUTION + "    sums.copy_(sums.half())\n", changed(PROBLEM, "1e-5", "1e-2")
        self.verdict("wrong_answer", self.problem(PROBLEM), halves, case="300_x_9")
        self.verdict("accepted", self.problem(loose), halves, case="300_x_9")

    def test_a_tolerance_beyond_the_spread_of_the_answer_lets_no_constant_pass(self):
        folder = self.problem(changed(PROBLEM, "1e-5", "1e-2", "* gain\n", "* gain + 1e4\n"))
        self.verdict("accepted", folder, SOLUTION + "    sums += 1e4\n", case="300_x_9")
        self.verdict("wrong_answer", folder, SOLUTION + "    sums.fill_(1e4)\n", case="300_x_9")

    def test_a_tolerance_beyond_what_a_total_changes_by_lets_no_constant_pass(self):
        total = "x.sum().view(1) * gain + 1e4\n"
        folder = self.problem(changed(PROBLEM, "1e-5", "1e-2", "x.sum(1) * gain\n", total))
        entry = "def solution(x, gain, sums, shape): sums += "
        self.verdict("accepted", folder, entry + total, case="300_x_9")
        self.verdict("wrong_answer", folder, entry + "1e4", case="300_x_9")

    def test_codes_that_need_not_be_exact_are_judged_by_verify_result(self):
        text = changed(
            PROBLEM,
            *('"sums", "type": "float"', '"sums", "type": "uint8_t"'),
            *("x.sum(1) * gain", "x.argmax(1).byte()"),
            *(
                "torch.allclose(actual, expected, rtol=1e-5, atol=0.1)",
                "expected.equal(actual % 16)",
            ),
        )
        entry = "def solution(x, gain, sums, shape): sums += x.argmax(1).byte() + 16"
        self.verdict("accepted", self.problem(text), entry, case="301_x_9")
        exact = self.problem(changed(text, "is_exact = False", "is_exact = True"))
        self.verdict("wrong_answer", exact, entry, case="301_x_9")

    def test_a_missing_package_is_skipped_even_if_the_problem_rewords_the_error(self):
        imports = """try:
            import kjudge_absent.part
        except ImportError as error:
            raise RuntimeError("install it") from error
        return x.sum(1)"""
        folder = self.problem(changed(PROBLEM, "return x.sum(1)", imports))
        self.verdict("skipped", folder, SOLUTION, "the Python package kjudge_absent")

    def test_a_malformed_problem_is_refused_with_its_field(self):
        self.assert_malformed(
            PROBLEM,
            ("import torch", "import torch torch", "reading it fails"),
            ('"size_t"', '"long"', "parameters[3].type is 'long'"),
            ("def verify_result", "def other", "verify_result is missing"),
            ("generator), 0.5", "generator),", "parameters lists 4, but a case has 1 inputs"),
            ('(rows, 9), "create_inputs"', '(rows, 9), "make"', "generate_test_cases gives case 1"),
        )


if __name__ == "__main__":
    unittest.main()
