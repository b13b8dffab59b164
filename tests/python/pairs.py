"""Has kjudge check entries against a reference, all given as text."""

import functools
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "client"))

if importlib.util.find_spec("torch") is None:
    print("skipped: this Python has no PyTorch")
    sys.exit(77)

from kjudge import Judge  # noqa: E402

DEVICE = os.environ.get("KJUDGE_TEST_DEVICE", "cpu")
SUFFIX = ".cu" if DEVICE == "cuda" else ".cpp"
SEED = int(os.environ.get("KJUDGE_TEST_SEED", "0"))

_IMPORTS = "import math, torch, torch.nn as nn, torch.nn.functional as F\n"


def model(forward, init="", name="Model", base="nn.Module"):
    """`forward` is an expression or a body, of the inputs x, y and z."""
    body = textwrap.dedent(forward).strip()
    body = body if "return " in body else f"return {body}"
    setup = textwrap.indent(textwrap.dedent(init).strip(), " " * 8)
    return (
        f"class {name}({base}):\n    def __init__(self):\n        super().__init__()\n{setup}\n"
        f"    def forward(self, x, y=None, z=None):\n{textwrap.indent(body, ' ' * 8)}\n"
    )


def reference(inputs, forward, init="", more=""):
    inputs = f"def get_inputs():\n    return [{inputs}]\n"
    return _IMPORTS + model(forward, init) + inputs + textwrap.dedent(more)


def entry(forward, init="", base="nn.Module"):
    return model(forward, init, "ModelNew", base)


def within(function):
    """A condition that holds in code that `function` has called."""
    return f"any(one.name == {function!r} for one in __import__('traceback').extract_stack())"


@functools.cache
def _open_engine(sandbox):
    judge = Judge(
        os.environ["KJUDGE"], DEVICE, sandbox=sandbox, env={"OMP_NUM_THREADS": "1"}, jobs=1
    )
    unittest.addModuleCleanup(judge.close)
    return judge


def engine(sandbox=True):
    """One serves a whole file of tests. Only a sandboxed one keeps its checker between entries."""
    return _open_engine(sandbox and shutil.which("bwrap") is not None)


def kjudge(*words):
    command = [os.environ["KJUDGE"], *map(str, words)]
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=env, check=False)


def check(problem, submission, sandbox=True, **options):
    """The record's result."""
    options = {"fail_fast": True} | options
    ran = engine(sandbox).run(
        reference=problem, submission=submission, timed=False, seed=SEED, **options
    )
    return ran.record["results"][0]


def warnings_of(result):
    return [warning for case in result["cases"] for warning in case.get("warnings", [])]


class PairTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, text, suffix=".py"):
        path = self.folder / f"file{len(list(self.folder.iterdir()))}{suffix}"
        path.write_text(text if "class " in text else entry(text))
        return path

    def judge(self, problem, entries, **options):
        path = self.write(problem)
        return [check(path, self.write(one), **options) for one in entries]

    def expect(self, problem, right=(), wrong=(), **options):
        """The results of the right entries and then of the wrong ones."""
        results = self.judge(problem, [*right, *wrong], **options)
        verdicts = ["accepted"] * len(right) + ["wrong_answer"] * len(wrong)
        for text, result, verdict in zip([*right, *wrong], results, verdicts, strict=True):
            with self.subTest(entry=text):
                self.assertEqual(result["verdict"], verdict, result.get("message"))
        return results


COPY = "class ModelNew(Model): pass"
