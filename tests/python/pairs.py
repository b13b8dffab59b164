"""Judges a reference and an entry, given as text, with the checker and the worker in one process."""

import os
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

try:
    import torch
except ImportError:
    print("skipped: this Python has no PyTorch")
    sys.exit(77)

from fault_planting.driver import VARIANTS, Judge  # noqa: E402

DEVICE = os.environ.get("KJUDGE_TEST_DEVICE", "cpu")
SEED = int(os.environ.get("KJUDGE_TEST_SEED", "0"))
MORE_CALLS = int(os.environ.get("KJUDGE_TEST_CALLS", "2"))
torch.set_num_threads(1)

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


class PairTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        self.folder = Path(folder.name)

    def write(self, text, suffix=".py"):
        path = self.folder / f"file{len(list(self.folder.iterdir()))}{suffix}"
        path.write_text(text if "class " in text else entry(text))
        return path

    def judge(self, problem, entries, mode="train", variants=VARIANTS):
        judge = Judge(self.write(problem), DEVICE, mode, SEED)
        return judge.judge([self.write(one) for one in entries], variants, MORE_CALLS)

    def expect(self, problem, right=(), wrong=(), **options):
        """The outcomes of the right entries and then of the wrong ones."""
        outcomes = self.judge(problem, [*right, *wrong], **options)
        verdicts = ["accepted"] * len(right) + ["wrong_answer"] * len(wrong)
        for text, outcome, verdict in zip([*right, *wrong], outcomes, verdicts, strict=True):
            with self.subTest(entry=text):
                self.assertEqual(outcome.verdict, verdict, outcome.message)
        return outcomes


COPY = "class ModelNew(Model): pass"
