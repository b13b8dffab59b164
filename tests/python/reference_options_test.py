"""--set, --dtype, --backward, --baseline and --tolerance, against a PyTorch reference."""

import json
import unittest

from pairs import DEVICE, ROOT, PairTest, check, engine, entry, kjudge, reference

from kjudge import UsageError

SIZED = reference(
    "torch.randn(ROWS, WIDTH)", "x.softmax(-1)", more="ROWS = 4\nHALF = 8\nWIDTH = 2 * HALF\n"
)


def declared(result):
    return {one["id"]: one for one in result["cases"] if one["distribution"] == "declared"}


class Sizes(PairTest):
    def test_each_combination_is_a_case_with_what_is_derived_from_it(self):
        (result,) = self.expect(SIZED, ["x.softmax(-1)"], set={"ROWS": [1, 3], "HALF": 5})
        cases = declared(result)
        self.assertEqual(list(cases), ["ROWS=1,HALF=5", "ROWS=3,HALF=5"])
        self.assertEqual(cases["ROWS=3,HALF=5"]["shape"], [3, 10])
        self.assertEqual(cases["ROWS=3,HALF=5"]["settings"], {"ROWS": "3", "HALF": "5"})

    def test_a_fault_at_one_size_names_it_and_replays_it(self):
        fixed = "torch.cat([x[:, :16].softmax(-1), x[:, 16:]], -1)"
        (result,) = self.expect(SIZED, wrong=[fixed], set={"HALF": [8, 9]}, declared_only=True)
        self.assertTrue(result["message"].startswith("HALF=9: "), result["message"])
        self.assertIn("--set HALF=8,9 --case HALF=9", result["cases"][-1]["replay"])

    def test_an_entry_sees_the_constants_that_it_borrows_and_keeps_its_own(self):
        borrows = entry("x.view(ROWS, WIDTH).softmax(-1)")
        own = "ROWS = 4\n" + entry("x.softmax(-1) * ROWS / 4")
        self.expect(SIZED, [borrows, own], set={"ROWS": [2, 3]}, declared_only=True)

    def test_weights_follow_the_sizes(self):
        problem = reference(
            "torch.randn(3, N)", "self.layer(x)", "self.layer = nn.Linear(N, 2)", "N = 4"
        )
        same = entry("self.layer(x)", "self.layer = nn.Linear(N, 2)")
        self.expect(problem, [same], set={"N": [5, 6]}, declared_only=True)

    def test_a_config_lists_the_same(self):
        cases = [{"set": {"ROWS": [2, 3.0]}}, {"set": {"WIDTH": 7}}]
        config = self.folder / "sizes.json"
        config.write_text("\ufeff" + json.dumps({"cases": cases}))
        (result,) = self.expect(SIZED, ["x.softmax(-1)"], config=config, declared_only=True)
        shapes = [one["shape"] for one in result["cases"]]
        self.assertEqual(shapes, [[2, 16], [3, 16], [4, 7]])

    def test_a_number_keeps_the_type_of_its_constant(self):
        inputs = "torch.randn(ROWS, 8), torch.full((8,), FILL)"
        problem = reference(inputs, "(x + y).clamp(min=LOW)", more="ROWS, FILL, LOW = 4, 0.5, 0\n")
        settings = {"ROWS": ["1_1", "1e1"], "FILL": 2, "LOW": "-inf"}
        (result,) = self.expect(problem, ["x + y"], set=settings, declared_only=True)
        self.assertEqual([one["shape"] for one in result["cases"]], [[11, 8], [10, 8]])
        self.assertEqual(result["cases"][0]["inputs"][1]["dtype"], "float32")

    def test_bad_settings_are_refused_with_the_cause(self):
        for given, cause in [
            ("COLUMNS=3", "ROWS, HALF, WIDTH"),
            ("ROWS", "NAME=VALUE"),
            ("ROWS=(1,2", "NAME=VALUE"),
            ("ROWS=1,1", "repeats"),
            ("ROWS=1,HALF=2", "each constant by itself"),
            ("ROWS=print(1)", "give a number"),
            ("ROWS=" + ",".join(map(str, range(65))), "limit of 64"),
        ]:
            with self.subTest(given), self.assertRaisesRegex(UsageError, cause):
                check(self.write(SIZED), self.write("x"), set=given)

    def test_a_task_takes_several_shapes_and_no_settings(self):
        ran = engine().run("softmax2d", shape=[(1, 2, 3, 4), (2, 3, 1, 1)], timed=False)
        self.assertEqual(
            [one["shape"] for one in ran.record["results"][0]["cases"]],
            [[1, 2, 3, 4], [2, 3, 1, 1]],
        )
        with self.assertRaisesRegex(UsageError, "PyTorch reference"):
            engine().run("softmax2d", backward=True)


OPERATORS = """
torch.library.define("mine::scale", "(Tensor x) -> Tensor")
torch.library.impl("mine::scale", "CompositeExplicitAutograd", lambda x, by=1 / D: x * by)
library = torch.library.Library("ours", "DEF")
library.define("total(Tensor x) -> Tensor")
library.impl("total", lambda x: x.sum(-1), "CompositeExplicitAutograd")
"""


class Borrowing(PairTest):
    MEAN = reference("torch.randn(4, D)", "x.sum(-1) / D", more="D = 16\n")

    def assert_follows(self, problem, submission, sandbox=True, **constants):
        result = check(problem, submission, sandbox, set=constants, declared_only=True)
        self.assertEqual(result["verdict"], "accepted", result.get("message"))

    def test_what_an_entry_derives_at_import_follows_each_combination(self):
        problem = self.write(self.MEAN)
        for text in [
            "INV = 1 / D\n" + entry("x.sum(-1) * INV"),
            f"from {problem.stem} import D\n" + entry("x.sum(-1) / D"),
            OPERATORS + entry("torch.ops.mine.scale(torch.ops.ours.total(x))"),
        ]:
            with self.subTest(text):
                self.assert_follows(problem, self.write(text), D=[4, 32])

    def test_so_does_what_its_helper_derives(self):
        problem = self.write(self.MEAN)
        (self.folder / "helper.py").write_text(f"from {problem.stem} import D\nINV = 1 / D\n")
        mine = self.write("from helper import INV\n" + entry("x.sum(-1) * INV"))
        self.assert_follows(problem, mine, sandbox=False, D=[4, 32])

    def test_one_file_may_hold_both_models(self):
        both = self.write(self.MEAN + entry("x.sum(-1) / D"))
        self.assert_follows(both, both, D=[4, 32])

    def test_a_starter_is_right_whatever_the_top_level_does(self):
        more = """
            def half(n):
                return n // 2
            def shift(x):
                return x + 1
            shift = (lambda f: lambda x: 2 * f(x))(shift)
            D = half(32)
            W = 5; W *= 2
            if D > 8:
                GAIN = D / 2
            else:
                GAIN = 1.0
            STEPS = []
            for step in range(D):
                STEPS.append(step)
        """
        problem = self.write(
            reference("torch.randn(W, D)", "shift(x) * GAIN / W + len(STEPS)", more=more)
        )
        starter = self.folder / "mine.py"
        self.assertEqual(kjudge("new", "--reference", problem, starter).returncode, 0)
        self.assert_follows(problem, starter, D=[4, 32], W=[3])


KINDS = """
ROWS, BIAS, DT, MODE, ACT, LIMIT = 4, False, torch.float32, "mean", torch.tanh, None
DIMS, SIZE, GAINS = [2, 3], (3, 8), (0.5, 0.5)
"""


class Imports(PairTest):
    def test_an_edit_to_a_file_that_the_reference_imports_is_another_reference(self):
        problem = self.write("import util\n" + reference("torch.randn(8)", "util.double(x)"))
        mine, records = self.write("x + x"), []
        for body in ("x * 2", "x * 4 / 2"):
            (self.folder / "util.py").write_text(f"def double(x):\n    return {body}\n")
            ran = engine().run(reference=problem, submission=mine, declared_only=True)
            self.assertEqual(ran.verdict, "accepted", ran.message)
            records.append(self.folder / f"record{len(records)}.json")
            records[-1].write_text(json.dumps(ran.record))
        compared = kjudge("compare", *records)
        self.assertIn("the reference changed", compared.stdout + compared.stderr)
        ranked = json.loads(kjudge("leaderboard", *records, "--format", "json").stdout)
        self.assertEqual(len(ranked["divisions"][0]["boards"]), 2)


class Kinds(PairTest):
    def test_a_value_takes_the_kind_of_its_constant(self):
        wanted = "(True, torch.float16, 'none', torch.relu, 3, [4, 5], (7,), (1.0, 2.0))"
        more = KINDS + "GOT = BIAS, DT, MODE, ACT, LIMIT, DIMS, SIZE, GAINS\n"
        inputs = f"torch.randn([1 + (repr(GOT) == repr({wanted}))] + list(DIMS), dtype=DT)"
        values = {"BIAS": "TRUE", "DT": "float16", "MODE": "none", "ACT": "torch.relu", "LIMIT": 3}
        values |= {"DIMS": [[4, 5]], "SIZE": "[7]", "GAINS": [[1, 2]]}
        config = self.folder / "sizes.json"
        config.write_text(json.dumps({"cases": [{"set": values}]}))
        problem = reference(inputs, "x * 2", more=more)
        (result,) = self.expect(problem, ["x + x"], config=config, declared_only=True)
        self.assertEqual(result["cases"][0]["shape"], [2, 4, 5])

    def test_a_value_of_another_kind_is_told_what_to_write(self):
        problem = self.write(reference("torch.randn(ROWS, 2)", "x * 2", more=KINDS))
        for given, words in [
            ("BIAS=no", "BIAS cannot be no, .* a bool there; write true or false"),
            ("ROWS=abc", "ROWS cannot be abc, .* write a number, such as 4"),
            ("ROWS=(1,2)", "write a number"),
            ("SIZE=3,32", r"SIZE cannot be 3, .* a tuple .*\"SIZE\": \[\[3\]\]"),
            ("DT=relu", "such as torch.float32"),
            ("ROWS=2.5", "the reference fails with the values that were set"),
        ]:
            with self.subTest(given):
                result = check(problem, "torch:eager", set=given, declared_only=True)
                self.assertEqual(result["verdict"], "judge_error")
                self.assertRegex(result["message"], words)


class Wording(PairTest):
    def test_a_config_is_for_its_own_reference_and_has_no_suites(self):
        problem, config = self.write(SIZED), self.folder / "sizes.json"
        words = ["check", "--reference", problem, "--submission", "torch:eager", "--config", config]
        config.write_text(json.dumps({"task": "other", "cases": [{"set": {"ROWS": 2}}]}))
        self.assertIn('a config for "other"', kjudge(*words).stderr)
        config.write_text(config.read_text().replace("other", problem.stem))
        ran = kjudge(*words, "--declared-only", "--device", DEVICE)
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        self.assertNotIn("leaves out", ran.stdout + ran.stderr)

    def test_a_weak_problem_is_called_so_once(self):
        problem = self.write(reference("torch.randn(4, 4)", "x * 0"))
        ran = kjudge("check", "--reference", problem, "--submission", "torch:eager")
        self.assertEqual(ran.stdout.count("problem is weak"), 1, ran.stdout)

    def test_inputs_have_forwards_names_unless_those_are_taken(self):
        for arguments, names in [("a, b", ["a", "b"]), ("x, y", ["x0", "x1"])]:
            problem = reference("torch.randn(4), torch.randn(4)", arguments.replace(",", " *"))
            problem = problem.replace("x, y=None, z=None", arguments)
            (result,) = self.judge(problem, ["x * y.add_(1).sub(1)"], declared_only=True)
            self.assertEqual([one["name"] for one in result["cases"][0]["inputs"]], names)
            self.assertIn(f"input {names[1]}", result["message"])

    def test_a_starter_shows_the_values_that_no_call_carries(self):
        problem = reference("torch.randn(4, 8)", "self.norm(x)", "self.norm = nn.LayerNorm(8, eps)")
        problem = problem.replace("__init__(self)", "__init__(self, eps=1e-3)")
        problem = problem.replace("z=None", "axis=-1")
        starter = self.folder / "mine.cpp"
        self.assertEqual(kjudge("new", "--reference", self.write(problem), starter).returncode, 0)
        for line in [
            "// eps=0.001, a default of the constructor\n",
            "// axis=-1, a default of forward\n",
            "// norm is LayerNorm((8,), eps=0.001",
        ]:
            self.assertIn(line, starter.read_text())


class TaskInPyTorch(PairTest):
    def test_its_reference_is_its_peer_and_its_default_submission(self):
        (self.folder / "task.json").write_text((ROOT / "examples/rms_norm/task.json").read_text())
        cases = [{"shape": [4, 40]}, {"shape": [3, 7], "params": {"eps": 0.5}}]
        (self.folder / "config.json").write_text(json.dumps({"task": "rms_norm", "cases": cases}))
        (self.folder / "reference.py").write_text(
            "def reference(x, weight, eps):\n"
            "    return x * (x.square().mean(-1, True) + eps).rsqrt() * weight\n"
        )
        for options in ({}, {"submission": "torch:eager"}):
            (result,) = engine().run(self.folder, timed=False, **options).record["results"]
            self.assertEqual(result["submission"]["name"], "torch:eager")
            self.assertEqual([one["verdict"] for one in result["cases"]], ["accepted"] * 2)


class Dtype(PairTest):
    def test_models_and_inputs_are_cast_and_integers_are_not(self):
        init = "self.table = nn.Embedding(9, 8)"
        problem = reference(
            "torch.randint(9, (40,)), torch.randn(40, 8)", "self.table(x) * y", init
        )
        right, wide = entry("y * self.table(x)", init), entry("(y * self.table(x)).float()", init)
        result, refused = self.expect(
            problem, [right], [wide], dtype="torch.bfloat16", declared_only=True
        )
        self.assertEqual(
            [one["dtype"] for one in result["cases"][0]["inputs"]], ["int64", "bfloat16"]
        )
        self.assertIn("where bfloat16", refused["message"])
        with self.assertRaisesRegex(UsageError, "can be cast to float16"):
            self.judge(problem, [right], dtype="int32")


SCALE = """
class Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight):
        context.save_for_backward(x, weight)
        return x * weight
    @staticmethod
    def backward(context, given):
        x, weight = context.saved_tensors
        return {}
"""
GAIN = "self.gain = nn.Parameter(torch.ones(16))"


def scaling(gradients):
    return SCALE.format(gradients) + entry("Scale.apply(x, self.gain)", GAIN)


class Backward(PairTest):
    def test_a_wrong_gradient_fails_only_with_backward(self):
        problem = reference("torch.randn(32, 16)", "x * self.gain", GAIN)
        right = scaling("given * weight, (given * x).sum(0)")
        of_input = scaling("given, (given * x).sum(0)")
        of_weight = scaling("given * weight, (given * x)[1:].sum(0)")
        ignores_upstream = scaling("weight.expand_as(x), x.sum(0)")
        self.expect(problem, [of_weight], declared_only=True)
        wrong = [of_input, of_weight, ignores_upstream, entry("(x * self.gain).detach()", GAIN)]
        accepted, *refused = self.expect(problem, [right], wrong, backward=True)
        self.assertTrue(accepted["backward"])
        for result, words in zip(
            refused, ["x.grad", "gain.grad", "x.grad", "no gradient"], strict=True
        ):
            self.assertIn(words, result["message"])

    def test_gradients_follow_transposed_and_stacked_weights(self):
        init = "self.a, self.b = nn.Linear(8, 4, bias=False), nn.Linear(8, 6, bias=False)"
        problem = reference(
            "torch.randn(32, 8)", "torch.cat([self.a(x), self.b(x)], -1).tanh()", init
        )
        stacked = entry("self.both(x).tanh()", "self.both = nn.Linear(8, 10, bias=False)")
        turned = entry(
            "torch.cat([x @ self.p, x @ self.q], -1).tanh()",
            "made = [nn.Linear(8, n, bias=False).weight.t().clone() for n in (4, 6)]\n"
            "self.p, self.q = map(nn.Parameter, made)",
        )
        self.expect(problem, [stacked, turned], backward=True, declared_only=True)

    def test_a_kink_within_one_rounding_is_excused(self):
        """A quarter of the sums are zero but for rounding, which the order of the terms decides."""
        inputs = "(a := torch.randn(64, 64)), (b := torch.randn(64, 64)), "
        inputs += "torch.where(a > 0.7, -(a + b), 1)"
        problem = reference(inputs, "F.relu(x + y + z) + x")
        self.expect(
            problem,
            ["F.relu(x + (y + z)) + x"],
            ["F.leaky_relu(x + y + z) + x"],
            backward=True,
            declared_only=True,
        )


class Rules(PairTest):
    def test_the_platforms_rule_decides_when_asked_to(self):
        problem = reference("torch.randn(64, 64)", "x.softmax(-1)")
        near, far = "x.softmax(-1) + 5e-5", "x.softmax(-1) + 5e-4"
        self.expect(problem, wrong=[near])
        passed, failed = self.expect(problem, [near], [far], tolerance="platform")
        self.assertEqual(
            passed["platform"], {"name": "kernelbench", "passes": True, "decides": True}
        )
        self.assertFalse(failed["platform"]["passes"])
        self.assertEqual(len(passed["cases"]), 1)

    def test_an_entry_may_use_tf32_if_its_baseline_does(self):
        problem = reference("torch.randn(256, 256), torch.randn(256, 256)", "x @ y")
        tf32 = "torch.backends.cuda.matmul.allow_tf32 = True\n" + entry("x @ y")
        (result,) = self.expect(problem, [tf32], baseline="tf32")
        self.assertEqual(result["baseline"], "tf32")
        if DEVICE == "cuda":
            self.expect(problem, wrong=[tf32])

    @unittest.skipUnless(DEVICE == "cuda", "compiling for the host takes half a minute")
    def test_a_compiled_baseline_is_faster_than_an_eager_chain(self):
        chain = "((x + 1) * 2).sin().cos().tanh()"
        problem, same = self.write(reference("torch.randn(2**24)", chain)), self.write(chain)
        ran = engine().run(
            reference=problem, submission=same, baseline="compile", declared_only=True
        )
        self.assertEqual(ran.record["results"][0]["baseline"], "compile")
        self.assertLess(ran.speedup, 0.7)


if __name__ == "__main__":
    unittest.main()
