"""Problems and solutions in SOL-ExecBench's and FlashInfer-Bench's forms."""

import json
import os
import struct
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from pairs import DEVICE, ROOT, SEED, engine

from kjudge import UsageError


def tensor(*shape, dtype="float32", **more):
    return {"shape": list(shape), "dtype": dtype, **more}


def number():
    return {"shape": None, "dtype": "float32"}


def code(text):
    return "import torch\n" + textwrap.dedent(text)


def workload(uuid, rows, inputs=None, **more):
    return {"uuid": uuid, "axes": {"rows": rows}, "inputs": inputs or {}, **more}


def solution(sources, entry_point="main.py::run", **spec):
    spec = {"entry_point": entry_point, "target_hardware": ["LOCAL"], **spec}
    if "language" not in spec:
        spec.setdefault("languages", ["pytorch"])
    sources = [{"path": path, "content": text} for path, text in sources.items()]
    return {"name": "mine", "definition": "any", "author": "a", "spec": spec, "sources": sources}


def safetensors(key, values):
    """Of int32s."""
    data = struct.pack(f"<{len(values)}i", *values)
    entry = {"dtype": "I32", "shape": [len(values)], "data_offsets": [0, len(data)]}
    header = json.dumps({key: entry}).encode()
    return struct.pack("<Q", len(header)) + header + data


AXES = {
    "rows": {"type": "var"},
    "half": {"type": "const", "value": 16},
    "width": {"type": "expr", "expression": "half * 2"},
}
SCALED = {
    "name": "scaled_rows",
    "axes": AXES,
    "inputs": {"x": tensor("rows", "width"), "norm_weight": tensor("32"), "gain": number()},
    "outputs": {"y": tensor("rows", "width"), "sums": tensor("rows")},
    "reference": code("""
        def run(x, norm_weight, gain):
            return {"sums": x.sum(1), "y": x * norm_weight * gain}
    """),
}
GAIN = {"gain": {"type": "scalar", "value": 1.5}}
SIZES = [workload("large", 40, GAIN), workload("small", 9, GAIN), workload("middle", 20, GAIN)]
RETURNS = code("def run(x, w, gain):\n    return x * w * gain, x.sum(1)\n")
ADDS = code("def run(x, w, gain, y, sums):\n    y += x * w * gain\n    sums += x.sum(1)\n")


def unary(body, dtype="float32", **more):
    """A definition from x to y, which have one shape."""
    both = tensor("rows", "width", dtype=dtype)
    reference = code(f"def run(x):\n    {body}\n")
    return SCALED | {"inputs": {"x": both}, "outputs": {"y": both}, "reference": reference} | more


class PlatformTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        content = json.dumps(content, indent=1) if isinstance(content, dict) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def problem(self, definition=SCALED, workloads=SIZES):
        self.write("problem/workload.jsonl", workloads)
        return self.write("problem/definition.json", definition).parent

    def trace_set(self, definition, workloads):
        """Beside another definition, whose workload shares the file."""
        lines = [{"definition": definition["name"], "workload": one} for one in workloads]
        other = {"definition": "other", "workload": workload("other", 3)}
        self.write("set/workloads/kind/all.jsonl", [other, *lines])
        self.write("set/definitions/other.json", definition | {"name": "other"})
        return self.write("set/definitions/kind/one.json", {"op_type": "any"} | definition)

    def expect(self, verdict, problem, entry=None, words="", **options):
        if isinstance(entry, dict):
            entry = self.write("entry/solution.json", entry)
        if "case" not in options and "tolerance" not in options:
            options.setdefault("suite", "contest")
        ran = engine().run(
            problem, submission=entry, timed=False, seed=SEED, fail_fast=True, **options
        )
        self.assertEqual(ran.verdict, verdict, ran.message)
        self.assertIn(words, ran.message)
        return ran.record["results"][0]


class Problems(PlatformTest):
    def test_with_no_submission_the_reference_is_judged_from_the_smallest_workload_up(self):
        result = self.expect("accepted", self.problem(), suite="full")
        self.assertEqual(result["task"], "scaled_rows")
        self.assertEqual(
            result["platform"], {"name": "sol-execbench", "decides": False, "passes": True}
        )
        cases = {one["id"]: one for one in result["cases"]}
        self.assertEqual([one for one in cases if ":" not in one], ["small", "middle", "large"])
        self.assertEqual(cases["middle"]["settings"], {"rows": "20"})
        self.assertEqual(cases["middle"]["shape"], [20, 32])
        self.assertEqual({one.split(":")[0] for one in cases if ":" in one}, {"small", "middle"})

    def test_files_as_windows_saves_them(self):
        definition = "\ufeff" + json.dumps(SCALED, indent=1).replace("\n", "\r\n")
        problem = self.problem(definition, "\ufeff" + json.dumps(SIZES[1]) + "\r\n\r\n")
        entry = "\ufeff" + json.dumps(solution({"main.py": ADDS}), indent=1).replace("\n", "\r\n")
        result = self.expect("accepted", problem, self.write("mine.json", entry))
        self.assertEqual(result["task"], "scaled_rows")

    def test_an_entry_that_ignores_a_weight_of_ones_passes_only_their_rule(self):
        entry = RETURNS.replace("x * w", "x")
        result = self.expect("wrong_answer", self.problem(), entry, "small:shifted", suite="quick")
        self.assertTrue(result["platform"]["passes"])

    def test_their_rule_lets_one_element_in_a_hundred_be_wrong(self):
        problem = self.problem(unary("return x + 1"), [workload("only", 20)])
        spoiled = code("def run(x):\n    y = x + 1\n    y[0, :{}] += 1\n    return y\n")
        result = self.expect("wrong_answer", problem, spoiled.format(6))
        self.assertTrue(result["platform"]["passes"])
        self.expect("accepted", problem, spoiled.format(6), tolerance="platform")
        self.expect("wrong_answer", problem, spoiled.format(7), "7 of 640", tolerance="platform")

    def test_a_wide_tolerance_permits_lower_precision_and_no_more(self):
        product = unary("return (x @ x.T).softmax(-1) @ x")
        rounded = code("""
            def run(x):
                x = x.half().float()
                return (x @ x.T).softmax(-1).half().float() @ x
        """)
        for atol, verdict in ((1e-5, "wrong_answer"), (0.003, "accepted")):
            limits = {"max_atol": atol, "max_rtol": 1e-5}
            problem = self.problem(product, [workload("only", 32, tolerance=limits)])
            self.expect(verdict, problem, rounded, suite="quick")
        problem = self.problem(product, [workload("only", 32, tolerance={"max_atol": 10})])
        off = product["reference"].replace("return", "return 1.05 *")
        self.assertTrue(self.expect("wrong_answer", problem, off)["platform"]["passes"])

    def test_custom_inputs_are_fresh_though_their_seeds_are_fixed(self):
        makers = (
            "torch.manual_seed(1); x = torch.randn(shape)",
            "g = torch.Generator(device).manual_seed(1); x = torch.randn(shape, generator=g)",
        )
        remembers = code("seen = []\ndef run(x):\n    seen.append(x + 1)\n    return seen[0]\n")
        for maker in makers:
            definition = unary("return x + 1", custom_inputs_entrypoint="make")
            definition["reference"] += (
                "def make(sizes, device):\n    shape = sizes['rows'], sizes['width']\n"
                f"    {maker}\n    return {{'x': x}}\n"
            )
            problem = self.problem(definition, [workload("only", 9, {"x": {"type": "custom"}})])
            self.expect("wrong_answer", problem, remembers, "call 2")

    def test_a_variance_keeps_its_sign_in_the_variants(self):
        definition = unary("", reference=code("def run(x, var):\n    return x * var\n"))
        definition["inputs"] = definition["inputs"] | {"var": tensor("width")}
        relies = code("def run(x, var):\n    return x * var.abs()\n")
        self.expect("accepted", self.problem(definition, [workload("a", 9)]), relies, suite="quick")

    def test_logits_that_are_named_like_probabilities_are_varied(self):
        def problem(description):
            reference = code("def run(attn_weights):\n    return attn_weights.softmax(1)\n")
            inputs = {"attn_weights": tensor("rows", "width", description=description)}
            return self.problem(unary("", inputs=inputs, reference=reference), [workload("a", 9)])

        overflows = code("def run(x):\n    return x.mul(4).exp() ** 0.25 / x.exp().sum(1, True)\n")
        self.expect("wrong_answer", problem("Scores before the softmax"), overflows, suite="full")
        self.expect("accepted", problem("After softmax, before dropout"), overflows, suite="full")

    def test_a_reference_that_names_the_gpu_runs_on_either_device(self):
        body = "return x + torch.ones(1, device='cuda') * torch.ones(1, device=\"cuda:0\")"
        problem = self.problem(unary(body), [workload("only", 9)])
        self.expect("accepted", problem, code("def run(x):\n    return x + 1\n"))

    def test_only_outputs_count_where_the_reference_writes_to_an_input(self):
        problem = self.problem(unary("return x.mul_(2)"), [workload("only", 9)])
        self.expect("accepted", problem, code("def run(x):\n    return x * 2\n"))
        self.expect("accepted", problem, code("def run(x):\n    return x.mul_(2)\n"))
        self.expect("wrong_answer", problem, "torch:zeros")

    def test_stored_inputs_are_found_above_the_problem_and_skipped_if_absent(self):
        definition = unary("", reference=code("def run(x, order):\n    return x[order.long()]\n"))
        definition["inputs"] = definition["inputs"] | {"order": tensor("rows", dtype="int32")}
        self.write("data/a.safetensors", safetensors("k", range(8, -1, -1)))
        self.write("data/c.safetensors", "version https://git-lfs.github.com/spec/v1\n")

        def stored(name, rows):
            source = {"type": "safetensors", "path": f"data/{name}.safetensors", "tensor_key": "k"}
            return workload(name, rows, {"order": source})

        problem = self.problem(definition, [stored("a", 9), stored("b", 10), stored("c", 11)])
        flips = code("def run(x, order):\n    return x.flip(0)\n")
        _, absent, pointer = self.expect("accepted", problem, flips)["cases"]
        self.assertEqual((absent["verdict"], pointer["verdict"]), ("skipped", "skipped"))
        self.assertIn("needs the data file data/b.safetensors", absent["message"])
        self.assertIn("git lfs pull", pointer["message"])
        with self.assertRaisesRegex(UsageError, r"a.safetensors: k.shape is \[9\], but .* \[8\]"):
            engine().run(self.problem(definition, [stored("a", 8)]))

    def test_what_the_machine_lacks_is_skipped(self):
        lacks = {
            "4-bit floats": (unary("return x", "float4_e2m1fn_x2"), 9),
            "package absent_here": (unary("", reference="import absent_here\ndef run(x): 0"), 9),
            "would not fit": (unary("return -x"), 2**36),
        }
        for words, (definition, rows) in lacks.items():
            self.expect("skipped", self.problem(definition, [workload("a", rows)]), words=words)

    def test_each_fault_names_its_file_and_its_field(self):
        def with_width(formula):
            return {"axes": AXES | {"width": {"type": "expr", "expression": formula}}}

        definitions = {
            'inputs.x.dtype is "float31", but must be one of': unary("return x", "float31"),
            "axes.width.expression .* it gives 3.2,": with_width("half / 5"),
            "axes.width.expression .* too large": with_width("9 ** 9 ** 9"),
            "axes.width.expression .* takes axes, numbers": with_width("open('x')"),
            "reference is not Python: .* line 2": {"reference": "\ndef run(:"},
            "inputs has 3 items, but the reference's run takes 1": {"reference": "def run(x): 0"},
            "inputs.gain is out of order: .* takes x, norm_weight, gain": {
                "inputs": dict(sorted(SCALED["inputs"].items()))
            },
            "name is missing": {"name": None},
        }
        for words, change in definitions.items():
            with self.assertRaisesRegex(UsageError, "definition.json: " + words):
                engine().run(self.problem(SCALED | change))
        workloads = {
            "line 2: axes.rows is -1": [SIZES[0], workload("a", -1)],
            "line 1: axes.rows is missing": [workload("a", 1) | {"axes": {}}],
            "line 2: uuid repeats that of workload.jsonl, line 1": [SIZES[0]] * 2,
            'line 1: tolerance.max_atol is "1"': [workload("a", 1, tolerance={"max_atol": "1"})],
            "line 1: inputs.gian is no input; .* gain": [workload("a", 1, {"gian": GAIN["gain"]})],
            "line 1: inputs.gain.type is missing": [workload("a", 1, {"gain": {"value": 1.5}})],
            "line 1: inputs.x is a scalar, but": [workload("a", 1, {"x": GAIN["gain"]})],
            "line 1 is not JSON": '{"uuid": ',
            "line 257 .* limit of 256": [workload(str(rows), rows) for rows in range(300)],
        }
        for words, lines in workloads.items():
            with self.assertRaisesRegex(UsageError, "workload.jsonl, " + words):
                engine().run(self.problem(workloads=lines))
        with self.assertRaisesRegex(UsageError, r"definition.json.* 1(\.0)? MiB"):
            engine().run(self.problem(SCALED | {"description": " " * 2**20}))

    def test_a_malformed_problem_exits_with_2(self):
        problem = self.problem(SCALED | {"outputs": {"y": tensor("colums")}})
        command = [os.environ["KJUDGE"], "check", problem, "--device", DEVICE]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 2, ran.stderr)
        self.assertIn('definition.json: outputs.y.shape[0] is "colums"', ran.stderr)


class Solutions(PlatformTest):
    def test_a_python_file_returns_its_outputs_or_gets_them_as_zeros(self):
        for entry in (RETURNS, ADDS):
            self.assertFalse(self.expect("accepted", self.problem(), entry)["own_kernel"])

    def test_sources_import_each_other_and_may_lie_beside_the_json(self):
        sources = {"src/main.py": "from parts.adds import run as fill", "parts/adds.py": ""}
        self.write("entry/parts/adds.py", ADDS)
        self.expect("accepted", self.problem(), solution(sources, "src/main.py::fill"))

    def test_faults_name_the_field_or_the_line(self):
        faults = {
            "destination_passing_style is true, so run must take 5": {"main.py": RETURNS},
            "sources[1].path is": {"main.py": ADDS, "../out.py": "1"},
            "at main.py:2": {"main.py": "\nimport undeclared_here"},
        }
        for words, sources in faults.items():
            self.expect("compile_error", self.problem(), solution(sources), words)

    def test_a_declared_package_that_is_absent_is_not_its_fault(self):
        entry = solution({"main.py": "import absent_here"}, dependencies=["absent_here"])
        self.expect("unsupported", self.problem(), entry, "needs the Python package absent_here")

    def test_native_sources_are_built_with_their_headers_and_flags(self):
        # Python's own interface, since PyTorch's headers take half a minute to compile.
        main = """
            #include <Python.h>
            #include "parts/method.h"
            static PyObject* run(PyObject*, PyObject* x) {
              return PyObject_CallMethod(x, METHOD, "i", FACTOR);
            }
            static PyMethodDef methods[] = {{"run", run, METH_O, ""}, {}};
            static PyModuleDef module = {PyModuleDef_HEAD_INIT, "mine", "", -1, methods};
            PyMODINIT_FUNC PyInit_benchmark_kernel() { return PyModule_Create(&module); }
        """
        entry = solution(
            {"main.cpp": main, "parts/method.h": '#define METHOD "mul"\n'},
            "main.cpp::run",
            languages=["cuda_cpp"],
            destination_passing_style=False,
            compile_options={"cflags": ["-DFACTOR=3"]},
        )
        problem = self.problem(unary("return x * 3"), [workload("only", 9)])
        self.expect("accepted", problem, entry)
        entry["sources"][1]["content"] = "#include <cutlass/absent.h>\n"
        self.expect("unsupported", problem, entry, "needs CUTLASS")


class FlashInfer(PlatformTest):
    def test_a_definition_is_named_by_its_file(self):
        problem = self.trace_set(SCALED, SIZES[:2])
        sources = {"main.py": "from .other import run", "other.py": RETURNS}
        entry = solution(sources, language="python", destination_passing_style=False)
        result = self.expect("accepted", problem, entry)
        self.assertEqual(result["platform"]["name"], "flashinfer-bench")
        self.assertEqual([one["id"] for one in result["cases"]], ["small", "large"])
        with self.assertRaisesRegex(UsageError, "holds 2 definitions; name one"):
            engine().run(self.root / "set")

    def test_outputs_are_not_zeroed_and_names_have_no_rules(self):
        problem = self.trace_set(SCALED, SIZES[:1])
        self.expect("wrong_answer", problem, ADDS)
        result = self.expect("wrong_answer", problem, RETURNS.replace("x * w", "x"))
        self.assertFalse(result["platform"]["passes"])

    def test_any_fair_sampler_is_right(self):
        sampler = code("""
            def run(probs, top_k):
                best, places = probs.topk(top_k)
                return places.gather(1, {}).squeeze(1)
        """)
        definition = {
            "name": "draws",
            "op_type": "sampling",
            "axes": AXES,
            "inputs": {"probs": tensor("rows", "200"), "top_k": number()},
            "outputs": {"samples": tensor("rows", dtype="int64")},
            "reference": sampler.format("best.multinomial(1)"),
        }
        top_k = {"top_k": {"type": "scalar", "value": 40}}
        problem = self.trace_set(definition, [workload("only", 64, top_k)])
        gumbel = "(best.log() - torch.empty_like(best).exponential_().log()).argmax(1, True)"
        self.expect("accepted", problem, sampler.format(gumbel))
        self.expect("wrong_answer", problem, sampler.format("best.argmax(1, True)"), "far likelier")
        unfiltered = definition["reference"].replace("topk(top_k)", "topk(200)")
        self.expect("wrong_answer", problem, unfiltered, "not among those")


class Script(PlatformTest):
    def check(self, *problems):
        command = [sys.executable, ROOT / "scripts/check_platforms.py", *problems, "--jobs", "1"]
        command += ["--program", os.environ["KJUDGE"], "--device", DEVICE, "--no-sandbox"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_it_adds_the_variants_where_a_constant_passes_without_them(self):
        faint = self.problem(unary("return 1 + x / 2**21"), [workload("only", 9)])
        line = json.loads(self.check(faint).stdout)
        self.assertEqual(line["outcome"], "right")
        self.assertIn("only:scaled", line["cases"])

    def test_it_adds_the_other_cases_where_zeros_are_right_on_the_first(self):
        sizes = [workload("small", 9), workload("middle", 20), workload("large", 40)]
        problem = self.problem(unary("return x * (len(x) > 30)"), sizes)
        line = json.loads(self.check(problem).stdout)
        self.assertEqual(line["outcome"], "right")
        self.assertIn("large", line["cases"])

    def test_it_counts_the_problems_and_gives_the_causes_of_the_rest(self):
        self.write("zero/workload.jsonl", [workload("only", 9)])
        zero = self.write("zero/definition.json", unary("return x * 0")).parent
        ran = self.check(self.problem(), zero)
        right, missed = map(json.loads, ran.stdout.splitlines())
        self.assertEqual((right["outcome"], right["cases"]), ("right", ["small", "middle"]))
        self.assertIn("zeros: accepted", missed["cause"])
        self.assertIn("1 of 2 judged rightly", ran.stderr)
        self.assertEqual(ran.returncode, 1)


if __name__ == "__main__":
    unittest.main()
