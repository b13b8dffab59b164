"""A kj_solve against a PyTorch reference, sweeps, starters, and tasks with a reference.py."""

import json
import shlex
import unittest

from pairs import DEVICE, ROOT, SUFFIX, PairTest, check, engine, entry, kjudge, reference

from kjudge import UsageError

# One source for both devices: `body` runs for each i below `count`.
KERNEL = """\
#include <kjudge_dtypes.h>
#include <math.h>
#ifdef __CUDACC__
template <class Body> __global__ void each(int64_t count, Body body) {
  if (const int64_t i = blockIdx.x * 256 + threadIdx.x; i < count) body(i);
}
#define EACH(count) each<<<(count) / 256 + 1, 256, 0, kj::stream(call)>>>(count, [=] __device__
#else
template <class Body> void each(int64_t count, Body body) {
  for (int64_t i = 0; i < count; ++i) body(i);
}
#define EACH(count) each(count, [=]
#endif
#define IN(index) kj::input(call, index)
#define OUT(index) kj::output(call, index)
#define SIZE(index, axis) call->inputs[index].shape[axis]
kj_status kj_solve(const kj_call* call) {
  const int64_t n = kj_elements(&call->outputs[0]);
  %s
  EACH(%s)(int64_t i) { %s });
  return KJ_OK;
}
"""

# WAIT steps that depend on each other. nvcc would remove a loop over a volatile local.
DELAY = "float idle = x[0]; for (int k = 0; k < WAIT; ++k) idle = 1 / (2 + idle * idle);"
DELAY += "if (WAIT > 0 && idle > 1) return;"


class NativeTest(PairTest):
    def kernel(self, names, body, count="n", name=None):
        """`names` are pairs such as "x = IN(0)", with semicolons between them."""
        lines = "".join(f"const auto {one.strip()};\n" for one in names.split(";") if one)
        path = self.folder / ((name or f"kernel{len(list(self.folder.iterdir()))}") + SUFFIX)
        path.write_text(KERNEL % (lines, count, body))
        return path

    def sweep(self, problem, kernel, faults, **options):
        """The results with the macro FAULT at 0, 1 and so on. One checker serves them all."""
        given = (
            {"reference": self.write(problem)} if isinstance(problem, str) else {"task": problem}
        )
        ran = engine().run(
            **given,
            submission=kernel,
            sweep={"FAULT": list(range(faults + 1))},
            timed=False,
            fail_fast=True,
            **options,
        )
        self.record = ran.record
        results = [one.record["results"][0] for one in ran.combinations]
        return sorted(results, key=lambda one: one["submission"]["macros"]["FAULT"])

    def assert_verdict(self, result, verdict, words=""):
        self.assertEqual(result["verdict"], verdict, result.get("message"))
        self.assertIn(words, result.get("message", ""))


AFFINE = reference(
    "torch.randn(ROWS, 16)",
    "x * self.norm.weight + self.norm.bias + self.shift",
    "self.norm = nn.LayerNorm(16)\nself.register_buffer('shift', torch.randn(16))",
    "ROWS = 8\n",
)
# state_dict has a module's own buffers before its children's parameters.
AFFINE_NAMES = "x = IN(0); shift = IN(1); gain = IN(2); bias = IN(3); y = OUT(0)"
AFFINE_BODY = "y[i] = x[i] * gain[i % 16] + bias[i % 16] + shift[i % 16];"


class Tensors(NativeTest):
    def test_weights_follow_the_inputs_and_are_moved_and_guarded(self):
        body = f"""{AFFINE_BODY}
            if (FAULT == 1) y[i] = x[i] + shift[i % 16];
            if (FAULT == 2 && i == 0) const_cast<float*>(shift)[3] = 7;
            if (FAULT == 3 && i == 0) const_cast<float*>(bias)[16] = 7;
            if (FAULT == 4 && i == 0) y[n] = 7;"""
        right, ignores, changes, overruns, past = self.sweep(
            AFFINE, self.kernel(AFFINE_NAMES, body), 4
        )
        self.assert_verdict(right, "accepted")
        self.assertEqual([one["name"] for one in right["cases"][0]["inputs"]], ["x"])
        self.assert_verdict(ignores, "wrong_answer", "reweighted: ")
        self.assert_verdict(changes, "rule_violation", "changed input shift")
        self.assert_verdict(overruns, "rule_violation", "past the end of input norm.bias")
        self.assert_verdict(past, "rule_violation", "past the end of output y")

    def test_numbers_are_each_calls_params_and_then_the_constructors(self):
        problem = reference(
            "torch.randn(64), float(torch.rand(())), (3, True)", "x * y + z[0] - self.k"
        )
        problem = problem.replace("__init__(self):", "__init__(self, k):\n        self.k = k")
        problem += "def get_init_inputs():\n    return [0.5]\n"
        names = "x = IN(0); y = OUT(0); a = float(call->params[0]); b = float(call->params[1]);"
        names += "k = float(call->params[3]); c = first"
        kernel = self.kernel(names, "y[i] = x[i] * (FAULT ? c : a) + b - k;")
        source = kernel.read_text()
        kernel.write_text(source.replace("const auto c", "static float first = a;\nconst auto c"))
        right, remembers = self.sweep(problem, kernel, 1, declared_only=True)
        self.assert_verdict(right, "accepted")
        self.assert_verdict(remembers, "wrong_answer")
        self.assertEqual(remembers["cases"][0]["mismatch"]["call"], 2)

    def test_integers_bools_and_several_outputs(self):
        problem = reference(
            "torch.randint(9, (40,)), torch.randint(9, (40,), dtype=torch.int16)",
            "self.table(x)[:, 0], x > y, x + y",
            "self.table = nn.Embedding(9, 1)",
        )
        names = "x = kj::input<int64_t>(call, 0); z = kj::input<int16_t>(call, 1); table = IN(2);"
        names += (
            "y = OUT(0); above = kj::output<bool>(call, 1); sum = kj::output<int64_t>(call, 2);"
        )
        names += "typed = call->inputs[1].dtype == KJ_INT16 && call->outputs[1].dtype == KJ_BOOL"
        body = "y[i] = table[x[i]]; sum[i] = typed * (x[i] + z[i]);"
        body += "if (FAULT == 0 || i > 0) above[i] = x[i] > z[i];"
        right, skips = self.sweep(problem, self.kernel(names, body), 1)
        self.assert_verdict(right, "accepted")
        self.assert_verdict(skips, "wrong_answer", "y1[0]")
        record = self.folder / "record.json"
        record.write_text(json.dumps(self.record | {"results": [right]}))
        self.assertIn("skipped on negated, centered, scaled, ", kjudge("export", record).stdout)

    def test_an_input_keeps_its_strides_and_may_be_written_as_the_reference_does(self):
        problem = reference("torch.randn(8, 6).T, torch.randn(6, 8)", "y.add_(x) * 2")
        names = "x = IN(0); sum = kj::written_input(call, 1); y = OUT(0);"
        names += "down = call->input_strides[0][0]; along = call->input_strides[0][1];"
        names += "row = call->input_strides[1][0]"
        body = "const float v = sum[i] + x[i / row * down + i % row * along] * (FAULT != 1)"
        body += " + x[i] * (FAULT == 1); y[i] = 2 * v; if (FAULT != 2) sum[i] = v;"
        right, dense, keeps = self.sweep(problem, self.kernel(names, body), 2, declared_only=True)
        self.assert_verdict(right, "accepted")
        self.assert_verdict(dense, "wrong_answer", "call->input_strides[0] is [1, 6]")
        self.assert_verdict(keeps, "wrong_answer", "input x1")

    def test_what_no_call_can_express_is_unsupported_with_the_cause(self):
        kernel = self.kernel("x = IN(0); y = OUT(0)", "y[i] = x[i];")
        total = "self.register_buffer('total', torch.zeros(64))"
        for inputs, forward, init, words in [
            ("torch.randn(64)", "F.dropout(x)", "", "random numbers"),
            ("torch.randn(64)", "self.total.add_(x).clone()", total, "earlier calls"),
            ("torch.randn(640)", "x[x > 0]", "", "depends on the data"),
            ("torch.randn(64), 2**60", "x * 2", "", "a double cannot hold"),
            ("torch.randn(64), str(torch.rand(()))", "x * 2", "", "changes a text"),
            ("torch.randn(64)", "x.abs().to(torch.uint16)", "", "uint16"),
        ]:
            with self.subTest(words):
                problem = self.write(reference(inputs, forward, init))
                result = check(problem, kernel, declared_only=True)
                self.assert_verdict(result, "unsupported", words)

    def test_gradients_are_further_outputs(self):
        problem = reference(
            "torch.randn(32)", "x * self.gain", "self.gain = nn.Parameter(torch.randn(32))"
        )
        names = "x = IN(0); given = IN(1); gain = IN(2); y = OUT(0); dx = OUT(1); dgain = OUT(2)"
        body = "y[i] = x[i] * gain[i]; dx[i] = given[i] * gain[i];"
        body += "dgain[i] = x[i] * given[i] + FAULT;"
        right, wrong = self.sweep(
            problem, self.kernel(names, body), 1, backward=True, declared_only=True
        )
        self.assert_verdict(right, "accepted")
        self.assert_verdict(wrong, "wrong_answer", "gain.grad")

    def test_a_cast_reaches_the_weights_and_is_named_as_the_cause(self):
        halves = AFFINE_NAMES.replace("IN(", "kj::input<kj::bfloat16>(call, ")
        halves = halves.replace("OUT(", "kj::output<kj::bfloat16>(call, ")
        body = (
            "y[i] = float(x[i]) * float(gain[i % 16]) + float(bias[i % 16]) + float(shift[i % 16]);"
        )
        problem, options = self.write(AFFINE), {"dtype": "bfloat16", "declared_only": True}
        self.assert_verdict(check(problem, self.kernel(halves, body), **options), "accepted")
        result = check(problem, self.kernel(AFFINE_NAMES, AFFINE_BODY), **options)
        self.assertIn("is accepted in the reference's own dtypes", result["message"])

    def test_the_floor_moves_the_weights_that_are_read(self):
        init = "self.table, self.unused = nn.Embedding(4096, 16), nn.Linear(99, 99)\n"
        init += "self.gain = nn.Parameter(torch.randn(16))"
        problem = reference("torch.randint(4096, (8,))", "self.table(x) * self.gain", init)
        kernel = self.kernel(
            "x = kj::input<int64_t>(call, 0); gain = IN(1); table = IN(2); y = OUT(0)",
            "y[i] = table[x[i / 16] * 16 + i % 16] * gain[i % 16];",
        )
        ran = engine().run(reference=self.write(problem), submission=kernel, declared_only=True)
        (case,) = ran.record["results"][0]["cases"]
        moved = case["bandwidth_gb_s"] * case["time_us"] * 1e3
        self.assertAlmostEqual(moved / (8 * 8 + 16 * 4 + 2 * 8 * 16 * 4), 1, places=2)


class Sweeps(NativeTest):
    def test_combinations_are_ranked_beside_python_and_one_replays_alone(self):
        kernel = self.kernel(AFFINE_NAMES, DELAY + AFFINE_BODY + "y[i] += OFF;", name="mine")
        ran = kjudge(
            *("run", "--reference", self.write(AFFINE), "--declared-only", "--set", "ROWS=8,9"),
            *("--submission", kernel, "--submission", "torch:eager", "--timeout", "5"),
            *("--sweep", "WAIT=20000,0", "--sweep", "OFF=0,1", "--json", self.folder / "out.json"),
        )
        self.assertEqual(ran.returncode, 1, ran.stdout + ran.stderr)
        results = json.loads((self.folder / "out.json").read_text())["results"]
        verdicts = {one["submission"]["name"]: one["verdict"] for one in results}
        self.assertEqual(
            verdicts,
            {
                f"mine{SUFFIX}[WAIT=20000,OFF=0]": "accepted",
                f"mine{SUFFIX}[WAIT=20000,OFF=1]": "wrong_answer",
                f"mine{SUFFIX}[WAIT=0,OFF=0]": "accepted",
                f"mine{SUFFIX}[WAIT=0,OFF=1]": "wrong_answer",
                "torch:eager": "accepted",
            },
        )
        self.assertEqual(results[3]["submission"]["macros"], {"WAIT": "0", "OFF": "1"})
        self.assertRegex(ran.stdout, r"\nROWS=8 +WAIT=0,OFF=0 .*\nROWS=9 +WAIT=0,OFF=0 ")

        words = shlex.split(results[3]["cases"][1]["replay"])
        (again,) = json.loads(kjudge(*words[1:], "--json", "-").stdout)["results"]
        self.assertEqual(again["submission"]["name"], results[3]["submission"]["name"])
        self.assertEqual(again["cases"][0]["mismatch"], results[3]["cases"][1]["mismatch"])

    def test_every_report_tells_the_combinations_apart_and_gives_the_floor_that_binds(self):
        problem = self.write(reference("torch.randn(192, 192), torch.randn(192, 192)", "x @ y"))
        body = "float sum = FIRST_MACRO * 0 + A_SECOND_AND_MUCH_LONGER_MACRO;"
        body += "for (int k = 0; k < 192; ++k) sum += a[i / 192 * 192 + k] * b[k * 192 + i % 192];"
        kernel = self.kernel("a = IN(0); b = IN(1); y = OUT(0)", body + "y[i] = sum;", name="mine")
        sweep = {"FIRST_MACRO": [1, 2], "A_SECOND_AND_MUCH_LONGER_MACRO": [0]}
        ran = engine().run(reference=problem, submission=kernel, sweep=sweep, declared_only=True)
        results = [one.record["results"][0] for one in ran.combinations]
        # On a GPU so small a product is bound by memory.
        for case in (result["cases"][0] for result in results):
            case.update(floor_us=case["time_us"] * 0.03, roofline_us=case["time_us"] / 2)
            case.update(share_of_floor=0.03, share_of_roofline=0.5)
        record = self.folder / "record.json"
        record.write_text(json.dumps(ran.record | {"results": results}))

        for command in ("export", "leaderboard"):
            for form in ("table", "markdown"):
                with self.subTest(command=command, form=form):
                    text = kjudge(command, record, "--format", form).stdout
                    for value in (1, 2):
                        row = rf"(?m)^\W*[-12].*mine\{SUFFIX}\[FIRST_MACRO={value},.* 50%"
                        self.assertRegex(text, row)
                    self.assertEqual("the best combination" in text, command == "export")
        board = json.loads(kjudge("leaderboard", record, "--format", "json").stdout)
        first = board["divisions"][0]["boards"][0]["entries"][0]
        self.assertEqual((first["share_of_floor"], first["share_of_roofline"]), (0.03, 0.5))

    def test_the_package_gives_the_best_and_every_combination(self):
        body = DELAY + "const float v = x[i / 4 * 8 + i % 4];"
        body += "y[i] = (v > 0 ? v : expm1f(v)) * x[i / 4 * 8 + i % 4 + 4];"
        kernel = self.kernel("x = IN(0); y = OUT(0)", body)
        best = engine().run(
            "elu_glu", submission=kernel, shape=(16, 8), sweep={"WAIT": ["oops", 20000, 0]}
        )
        self.assertEqual(best.macros, {"WAIT": "0"}, best.message)
        self.assertEqual(
            [(one.macros["WAIT"], one.verdict) for one in best.combinations],
            [("0", "accepted"), ("20000", "accepted"), ("oops", "compile_error")],
        )
        self.assertEqual(best.best_per_case()["16x8"].macros, {"WAIT": "0"})

    def test_a_sweep_that_could_not_reach_the_code_is_refused(self):
        kernel = self.folder / f"mine{SUFFIX}"
        kernel.write_text("#define FIXED 4\nint sizes[] = {TILE, FIXED};  // not TIEL\n")
        for options, cause in [
            ({"sweep": "TIEL=1,2"}, "uses a macro TIEL"),
            ({"sweep": "FIXED=1,2"}, "#ifndef FIXED"),
            ({"sweep": "TILE=1,$(id)"}, "not a number or a name"),
            ({"sweep": "TILE=1,FIXED=2"}, "each macro by itself"),
            ({"sweep": "TILE=1,2", "flags": "-DTILE=3"}, "so does --sweep"),
            ({"sweep": {"TILE": list(range(65))}}, "limit of 64"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(UsageError, cause):
                engine().run("elu_glu", submission=kernel, **options)


class Commands(NativeTest):
    def test_a_starter_names_every_tensor_and_is_profiled_once_it_is_filled_in(self):
        problem, path = self.write(AFFINE), self.folder / f"mine{SUFFIX}"
        self.assertEqual(kjudge("new", "--reference", problem, path).returncode, 0)
        text = path.read_text()
        self.assertIn("inputs[0] is x: float32 [8, 16]", text)
        self.assertIn("inputs[3] is the weight norm.bias: float32 [16]", text)
        body = AFFINE_BODY.replace("gain", "norm_weight").replace("bias", "norm_bias")
        path.write_text(text.replace("// Write y[i] here.", body))
        ran = kjudge("profile", "--reference", problem, "--submission", path, "--set", "ROWS=3")
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        self.assertIn("on ROWS=3", ran.stdout)
        result = check(problem, path, backward=True, declared_only=True)
        self.assert_verdict(result, "unsupported", "--backward")

    def test_a_file_without_its_flag_is_told_which(self):
        problem, kernel = self.write(AFFINE), self.kernel(AFFINE_NAMES, AFFINE_BODY)
        for words, advice in [
            (("run", problem, "--submission", kernel), f"write --reference {problem}"),
            (("new", problem, "mine.cpp"), f"write --reference {problem}"),
            (("run", "--reference", problem, kernel), f"write --submission {kernel}"),
            (("run", kernel), f"write TASK --submission {kernel}"),
            (("new", "--reference", problem), "kjudge new --reference MODEL.py FILE"),
        ]:
            with self.subTest(advice):
                ran = kjudge(*words)
                self.assertEqual(ran.returncode, 2)
                self.assertIn(advice, ran.stderr)

    def test_a_python_starter_follows_the_constants_that_are_set(self):
        constants = "ROWS, HALF = 2, 4  # sizes\nWIDTH: int = (\n    2 * HALF\n)\n"
        constants += "GAINS = [1]\nGAINS.append(2)\n"
        forward = "x.view(ROWS, WIDTH) * sum(GAINS)"
        problem = self.write(reference("torch.randn(ROWS * WIDTH)", forward, more=constants))
        starter = self.folder / "mine.py"
        self.assertEqual(kjudge("new", "--reference", problem, starter).returncode, 0)
        result = check(problem, starter, set={"HALF": [4, 5]}, declared_only=True)
        self.assert_verdict(result, "accepted")

    def test_python_starters_are_right_as_they_come(self):
        problem = self.write(AFFINE)
        for words in ([], ["--triton"]):
            ours, of_task = (self.folder / f"{name}{len(words)}.py" for name in ("ours", "task"))
            self.assertEqual(kjudge("new", "--reference", problem, ours, *words).returncode, 0)
            self.assertEqual(kjudge("new", "elu_glu", of_task, *words).returncode, 0)
            if words and DEVICE != "cuda":  # Triton needs a GPU
                self.assertIn("@triton.jit", ours.read_text())
                compile(of_task.read_text(), "task.py", "exec")
                continue
            self.assert_verdict(check(problem, ours, declared_only=True), "accepted")
            ran = engine().run("elu_glu", submission=of_task, shape=(3, 8), timed=False)
            self.assertEqual(ran.verdict, "accepted", ran.message)

    def test_compare_takes_a_kernel_and_a_python_entry(self):
        slow = "for _ in range(300): x = x + 0\nreturn Model.forward(self, x)"
        old = self.write(entry(slow, base="Model"))
        new = self.kernel(AFFINE_NAMES, AFFINE_BODY)
        ran = kjudge(
            *("compare", old, new, "--reference", self.write(AFFINE), "--declared-only"),
            *("--threshold", "20", "--format", "json"),
        )
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        self.assertEqual(json.loads(ran.stdout)["tasks"][0]["cases"][0]["outcome"], "faster")

    def test_a_contest_takes_a_kernel_for_a_reference_at_each_of_its_sizes(self):
        (self.folder / "affine.py").write_text(AFFINE)
        problem = {"source": "affine.py", "cases": [{"sizes": {"ROWS": 11}, "hidden": True}]}
        contest, records = self.folder / "contest.json", self.folder / "records"
        contest.write_text(json.dumps({"problems": [problem]}))
        for author, count in (("any", "n"), ("fixed", "128")):
            (self.folder / "entries" / author).mkdir(parents=True)
            self.kernel(AFFINE_NAMES, AFFINE_BODY, count, f"entries/{author}/affine")
        ran = kjudge(
            *("batch", self.folder / "entries", "--out", records, "--contest", contest),
            *("--no-sandbox", "--declared-only", "--timeout", "5"),
        )
        results = [json.loads(one.read_text())["results"][0] for one in records.glob("*.json")]
        verdicts = {one["submission"]["author"]: one["verdict"] for one in results}
        self.assertEqual(verdicts, {"any": "accepted", "fixed": "wrong_answer"}, ran.stderr)


RMS_NORM = """\
def reference(x, weight, eps):
    return x * (x.float().square().mean(-1, keepdim=True) + eps).rsqrt().to(x.dtype) * weight
"""
RMS_NAMES = "x = IN(0); weight = IN(1); y = OUT(0); d = SIZE(0, 1); eps = float(call->params[0])"
RMS_BODY = """float sum = 0;
    for (int64_t k = 0; k < d; ++k) sum += x[i / d * d + k] * x[i / d * d + k];
    y[i] = x[i] / sqrtf(sum / d + (FAULT == 1 ? 1e-5f : eps)) * weight[i % d];
    if (FAULT == 2 && (d == 2 || d == 40)) y[i] = 0;"""


class TaskFolders(NativeTest):
    def task(self, source):
        folder = self.folder / f"task{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        (folder / "task.json").write_text((ROOT / "examples/rms_norm/task.json").read_text())
        checks = [{"shape": [0, 8]}, {"shape": [1, 1]}, {"shape": [3, 7], "params": {"eps": 0.5}}]
        checks += [{"shape": [9, 30], "distribution": name} for name in ("tiny", "nan")]
        config = {"task": "rms_norm", "cases": [{"shape": [4, 40]}], "checks": checks}
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "reference.py").write_text(source)
        return folder

    def test_a_reference_in_pytorch_needs_no_bound_and_no_baseline(self):
        task = self.task(RMS_NORM)
        right, fixed, widths = self.sweep(task, self.kernel(RMS_NAMES, RMS_BODY), 2)
        self.assert_verdict(right, "accepted")
        self.assertEqual(len(right["cases"]), 6)
        self.assert_verdict(fixed, "wrong_answer", "eps=0.5")
        # The search for a smaller shape has a time limit, so its third try finds this fault.
        self.assertEqual(widths["cases"][-1]["mismatch"]["smallest_shape"], [1, 2])

        starter = self.folder / "mine.py"
        self.assertEqual(kjudge("new", task, starter).returncode, 0)
        answer = "return torch.nn.functional.rms_norm(x, weight.shape, weight, self.eps)"
        starter.write_text(
            starter.read_text().replace('raise NotImplementedError("return y")', answer)
        )
        ran = engine().run(task, submission=starter, shape=(5, 9), dtype="bfloat16")
        self.assertEqual(ran.verdict, "accepted", ran.message)
        self.assertGreater(ran.speedup, 0)

    def test_a_reference_that_breaks_its_contract_is_the_problems_fault(self):
        kernel = self.kernel(RMS_NAMES, RMS_BODY.replace("FAULT", "0"))
        for source, words in [
            (
                "def reference(x, weight):\n    return x.sum(-1)",
                "where task.json has float32 [4, 40]",
            ),
            ("def reference(x, weight):\n    return x.mul_(weight)", "writes to its input x"),
            ("def rms_norm(x, weight):\n    return x", "must define a function `reference`"),
        ]:
            with self.subTest(words):
                ran = engine().run(self.task(source), submission=kernel, shape=(4, 40), timed=False)
                self.assert_verdict(ran.record["results"][0], "judge_error", words)


if __name__ == "__main__":
    unittest.main()
