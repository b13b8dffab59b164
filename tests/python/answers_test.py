"""References that compute the same give the same digest, and others do not."""

import os
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "harness/python"))
try:
    import torch
except ImportError:
    sys.exit(77)

from kjudge_torch.checker.answers import digest_answers  # noqa: E402
from kjudge_torch.problem import Problem  # noqa: E402

TOLERANCE = 4e-5  # as in problem_groups.cpp
SOURCE = """
import torch
import torch.nn.functional as F
class Model(torch.nn.Module):
    def __init__(self, n):
        super().__init__()
        {layer}
    def forward(self, x):
        return {body}
def get_inputs():
    return [torch.{draw}({shape})]
def get_init_inputs():
    return [{n}]
"""


class Answers(unittest.TestCase):
    def answers(self, body, shape="8, 100", layer="pass", n=100, draw="randn"):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        path = Path(folder.name) / "reference.py"
        path.write_text(SOURCE.format(body=body, shape=shape, layer=layer, n=n, draw=draw))
        with torch.no_grad():
            return digest_answers(Problem.of_file(path, "eval", 0, "cpu"))

    def distance(self, first, second):
        pairs = [
            (a, b)
            for a in first
            for b in second
            if a["inputs"] == b["inputs"] and (a["declared"] or b["declared"])
        ]
        self.assertTrue(pairs, "they share no inputs")
        return max(
            abs(x - y) for a, b in pairs for x, y in zip(a["digest"], b["digest"], strict=True)
        )

    def test_one_operator_written_in_two_ways(self):
        norm = "self.f = torch.nn.LayerNorm(n)"
        linear = "self.f = torch.nn.Linear(n, 7)"
        for first, second in [
            (("F.silu(x)",), ("x / (1 + torch.exp(-x))",)),
            (("x.softmax(1)",), ("(x - x.logsumexp(1, keepdim=True)).exp()",)),
            (("x.relu()",), ("x.clamp(min=0)", "1, 3, 9, 9", "pass", 1, "rand")),
            (("self.f(x)", "8, 100", norm), ("self.f(x)", "32, 64", norm, 64)),
            (("self.f(x)", "8, 100", linear), ("self.f(x)", "4, 100", "torch.rand(9); " + linear)),
            (("x.view(8, 10, 10).sum(2)",), ("x.view(8, 10, 10).flip(2).sum(2)",)),
        ]:
            with self.subTest(second):
                found = self.distance(self.answers(*first), self.answers(*second))
                self.assertLess(found, TOLERANCE / 4)

    def test_operators_that_are_nearly_the_same(self):
        for first, second in [
            (("x.relu()",), ("F.relu6(x)",)),
            (("x.relu()", "8, 100", "pass", 1, "rand"), ("x.abs()", "8, 100", "pass", 1, "rand")),
            (("x.softmax(0)",), ("x.softmax(1)",)),
            (("x.softmax(1)", "2, 3, 4, 5"), ("x.softmax(-1)", "2, 3, 4, 5")),
            (("x.sum(1)",), ("x.mean(1)",)),
            (("F.gelu(x)",), ("F.gelu(x, approximate='tanh')",)),
        ]:
            with self.subTest(second):
                found = self.distance(self.answers(*first), self.answers(*second))
                self.assertGreater(found, 2 * TOLERANCE)


if __name__ == "__main__":
    unittest.main()
