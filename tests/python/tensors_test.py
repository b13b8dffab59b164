"""Dtypes, strides, written inputs, large calls, and files as people save them."""

import contextlib
import re
import sys
import unittest

from pairs import COPY, DEVICE, ROOT, PairTest, check, entry, reference, warnings_of


class Dtypes(PairTest):
    def test_int64_is_compared_exactly(self):
        problem = reference("torch.randint(100, (64,))", "x + 2**60")
        results = self.expect(problem, ["2**60 + x"], ["x + 2**60 + 7"])
        got, expected = re.search(r"got (\d+), expected (\d+)", results[1]["message"]).groups()
        self.assertEqual(int(got) - int(expected), 7)
        self.assertEqual(results[1]["cases"][0]["max_error"], 7)

    def test_every_other_whole_type(self):
        for dtype in ("int16", "uint16", "uint32", "uint64", "uint8", "bool"):
            problem = reference(
                f"torch.randint(100, (64,)).to(torch.{dtype})", "x.clone(), x.long()"
            )
            self.expect(problem, [COPY], ["x.long().roll(1).to(x.dtype), x.long()"])

    def test_a_wrong_byte_that_equals_the_poison_is_not_called_unwritten(self):
        problem = reference("torch.randint(-128, 128, (8192,), dtype=torch.int8)", "x.flip(0)")
        (result,) = self.expect(problem, wrong=["x.roll(1)"])
        self.assertNotIn("never written", result["message"])

    def test_complex(self):
        problem = reference("torch.randn(8, 32, dtype=torch.complex64)", "(x * x).conj()")
        results = self.expect(problem, ["x.conj() ** 2"], ["x * x"])
        self.assertIn("j, expected", results[1]["message"])

    def test_scalars_among_the_inputs_and_outputs(self):
        inputs = "torch.randn(8), {'k': float(torch.rand(()))}, torch.empty(0)"
        problem = reference(inputs, "x * y['k'], x.sum().item(), z")
        self.expect(problem, [COPY], ["x * 0.5, x.sum().item(), z"])

    def test_nan_and_infinities(self):
        problem = reference("torch.randn(16, 64)", "x.relu()")
        swallows = "torch.where(x > 0, x, 0)"
        self.expect(problem, [swallows])
        self.expect(problem, ["x.clamp(min=0)"], [swallows], non_finite=True, calls=9)


class Layouts(PairTest):
    def test_strides_are_kept(self):
        inputs = "torch.randn(8, 1).expand(8, 6), torch.randn(6, 16)[:, ::2].t()"
        right = "assert (x.stride(), y.stride()) == ((1, 0), (2, 16))\nreturn x * y"
        self.expect(reference(inputs, "x * y"), [right])

    def test_a_written_input_is_an_output(self):
        problem = reference(
            "torch.randn(8, 8), torch.randn(8, 16)[:, :8]", "y.add_(x)\nreturn x * 2"
        )
        results = self.expect(problem, ["y += x\nreturn x + x"], ["x * 2"])
        self.assertIn("input x1", results[1]["message"])

    def test_a_reference_that_only_writes(self):
        problem = reference("torch.randn(8, 8), torch.randn(8, 8)", "y.add_(x)\nreturn None")
        self.expect(problem, ["y += x\nreturn None"], ["return None"])

    def test_spikes_keep_a_matrix_symmetric_or_triangular(self):
        inputs = "(m := torch.rand(32, 32)) + m.t(), torch.rand(32, 32).triu()"
        self.expect(reference(inputs, "x @ y"), ["x.t() @ y.triu()"])


class HostMemory(PairTest):
    @unittest.skipUnless(DEVICE == "cpu", "a GPU's tensors are not in the host's heap")
    def test_an_entrys_later_calls_do_not_fault_their_tensors_in_again(self):
        forward = """
            import resource
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            parts = [x * 0.25 for _ in range(8)]
            self.faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
            print(min(self.faults), flush=True)
            return sum(parts)"""
        problem = reference("torch.randn(512, 512)", "x * 2")
        [result] = self.expect(problem, [entry(forward, "self.faults = []")], declared_only=True)
        pages_of_one_part = 256
        self.assertLess(int(result["cases"][0]["printed"].split()[-1]), pages_of_one_part)


class Pieces(PairTest):
    def rows_in_float64(self, inputs, forward):
        note = "if x.dtype == torch.float64: open('rows', 'a').write(f'{len(x)} ')\nreturn "
        small = "from kjudge_torch.checker import pieces\npieces.PIECE_ELEMENTS = 512"
        return reference(inputs, note + forward, more=small)

    def judge(self, problem, entries):
        return super().judge(problem, entries, sandbox=False)  # so that it can write its notes

    def most_rows(self):
        return max(map(int, (self.folder / "rows").read_text().split()))

    def test_float64_takes_a_few_rows_at_a_time(self):
        problem = self.rows_in_float64("torch.randn(64, 64), torch.randn(64, 64)", "1 / (x @ y)")
        right = "1 / (x.flip(1) @ y.flip(0))"
        results = self.expect(problem, [right], [f"out = {right}\nout[50, 3] *= 2\nreturn out"])
        self.assertEqual(self.most_rows(), 8)
        self.assertIn("y[50, 3]", results[1]["message"])

    def test_a_mean_over_the_batch_does_too(self):
        problem = self.rows_in_float64("torch.rand(60, 64), torch.rand(60, 64)", "F.mse_loss(x, y)")
        self.expect(problem, ["(x - y).square().mean(1).mean()"], ["F.mse_loss(x[1:], y[1:])"])
        self.assertEqual(self.most_rows(), 9)  # pieces of 8 and of 9 must give the same mean

    def test_rows_that_depend_on_each_other_stay_together(self):
        self.expect(self.rows_in_float64("torch.randn(64, 64)", "x - x.mean(0)"), [COPY])
        self.assertEqual(self.most_rows(), 64)

    def test_a_fallback_is_never_silent(self):
        forward = """
            assert x.dtype == torch.float32, 'float32 only'  # or it runs out of memory
            return x.exp()"""
        problem = reference("torch.randn(64, 64)", forward)
        results = self.expect(problem, ["2 ** (x / math.log(2))"], ["x.half().exp().float()"])
        self.assertIn(
            "does not run in float64 (AssertionError: float32 only)", warnings_of(results[0])[0]
        )


class Files(PairTest):
    def test_an_entry_sees_its_references_names_but_not_its_entry(self):
        problem = reference("torch.randn(8)", "x * FACTOR", more="FACTOR = 3\n" + COPY)
        results = self.judge(problem, ["x * FACTOR", "class Other: pass"])
        self.assertEqual([one["verdict"] for one in results], ["accepted", "compile_error"])

    def test_a_suffix_in_capitals(self):
        (self.folder / "shouting_helper.PY").write_text("FACTOR = 3")
        problem = self.write(reference("torch.randn(8)", "x * 3"), ".PY")
        right = self.write("import shouting_helper\n" + entry("x * shouting_helper.FACTOR"), ".PY")
        result = check(problem, right, sandbox=False)
        self.assertEqual(result["verdict"], "accepted", result.get("message"))


class Compiling(unittest.TestCase):
    def test_every_shape_is_compiled_and_counts_as_a_build(self):
        import torch

        sys.path.insert(0, str(ROOT / "harness/python"))
        from kjudge_torch import compilers

        depth, compiled_while = [0], []

        @contextlib.contextmanager
        def building():
            depth[0] += 1
            yield
            depth[0] -= 1

        def backend(graph, _):
            compiled_while.append(depth[0] > 0)
            return graph

        compilers.count_as(building)
        function = torch.compile(lambda x: x + 1, backend=backend, dynamic=False, fullgraph=True)
        for size in range(2, 14):
            function(torch.zeros(size))
        self.assertEqual(compiled_while, [True] * 12)


if __name__ == "__main__":
    unittest.main()
