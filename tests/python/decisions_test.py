"""Ties, rounding boundaries and routing within one rounding are excused, and nothing else."""

import unittest

from pairs import COPY, PairTest, entry, reference

EXPERTS = """
    self.router = nn.Linear(32, 8, bias=False).bfloat16()
    self.experts = nn.Parameter((torch.randn(8, 32, 16) / 6).bfloat16())
"""
MIXTURE = """
    share, chosen = {scores}.softmax(-1).topk(2)
    picked = (x @ self.experts).transpose(0, 1).gather(1, chosen[..., None].expand(-1, -1, 16))
    out = (picked * share[..., None]).sum(1).to(x.dtype)
    {spoil}
    return out
"""


class Ties(PairTest):
    def test_any_of_many_equal_maxima(self):
        problem = reference("torch.rand(32, 4096).bfloat16()", "x.argmax(1)")
        runner_up = "x.masked_fill(x == x.amax(1, True), -math.inf).argmax(1)"
        self.expect(problem, ["4095 - x.flip(1).argmax(1)"], [runner_up])

    def test_a_tied_place_must_not_come_twice(self):
        problem = reference("torch.randn(64, 256).bfloat16()", "x.topk(4).indices")
        first_equal = "(x[:, None] == x.topk(4).values[..., None]).byte().argmax(-1)"
        self.expect(
            problem, ["x.argsort(dim=1, descending=True, stable=True)[:, :4]"], [first_equal]
        )

    def test_nor_in_a_few_rows(self):
        problem = reference("torch.randint(20, (3, 64)).float()", "x.topk(4).indices")
        first_equal = "(x[:, None] == x.topk(4).values[..., None]).byte().argmax(-1)"
        self.expect(problem, ["63 - x.flip(1).topk(4).indices"], [first_equal])

    def test_unsorted_choices_come_in_any_order(self):
        for part, wrong in (
            ("values", "x.topk(5).values[:, 1:]"),
            ("indices", "x.topk(5)[1][:, 1:]"),
        ):
            problem = reference("torch.randn(16, 64)", f"x.topk(4, sorted=False).{part}")
            self.expect(problem, [f"x.topk(4).{part}.roll(1, 1)"], [wrong], declared_only=True)

    def test_any_place_of_a_median(self):
        first = "v = x.median(1).values\nreturn v, (x {} v[:, None]).int().argmax(1)"
        for forward in ("tuple(x.median(1))", "tuple(x.kthvalue(17))"):
            problem = reference("torch.randint(9, (16, 33)).float()", forward)
            self.expect(problem, [first.format("==")], [first.format(">=")])

    def test_a_stable_sort_has_no_ties(self):
        unstable = "63 - x.flip(1).argsort(dim=1, stable=True)"
        inputs = "torch.randint(9, (16, 64))"
        self.expect(reference(inputs, "x.argsort(dim=1, stable=True)"), [COPY], [unstable])
        self.expect(reference(inputs, "x.argsort(dim=1)"), [unstable])

    def test_rows_in_any_order_of_their_keys_but_each_once(self):
        shuffled = "x[(y * len(y) + torch.randperm(len(y), device=y.device)).argsort()]"
        first_equal = "x[(y == y.sort().values[:, None]).int().argmax(1)]"
        for rows, tail in (32, ""), (400, ""), (32, " @ torch.ones_like(x[:8]).triu()"):
            inputs = f"torch.randn({rows}, 8), torch.randint(8, ({rows},))"
            problem = reference(inputs, "x[y.argsort()]" + tail)
            self.expect(problem, [shuffled + tail], [first_equal + tail], declared_only=True)

    def test_what_many_tied_values_carry(self):
        inputs = "torch.randint(16, (8, 512)).float(), torch.randn(8, 512)"
        last = "y.flip(1).gather(1, x.flip(1).argsort(dim=1, descending=True, stable=True)[:, {}])"
        problem = reference(inputs, "y.gather(1, x.topk(16).indices)")
        first_equal = "y.gather(1, (x[:, None] == x.topk(16).values[..., None]).int().argmax(-1))"
        wrong = [last.format("32:48"), first_equal]
        self.expect(problem, [last.format(":16")], wrong, declared_only=True)

    def test_one_item_is_not_all_of_them_behind_a_comparison_either(self):
        inputs = "torch.randint(4, (8, 128)), torch.randn(8, 128)"
        fetch = "(y * (y > -9)).gather(1, {})".format
        problem = reference(inputs, fetch("x.topk(8).indices"))
        right = fetch("127 - x.flip(1).topk(8).indices")
        self.expect(problem, [right], [fetch("x.argmax(1, True).expand(8, 8)")], declared_only=True)

    def test_one_row_of_ties_does_not_keep_the_judge_from_refusing(self):
        inputs = "torch.randn(2048, 512).index_fill(0, torch.tensor(0), 0), torch.randn(2048, 512)"
        fetch = "y.gather(1, x.topk(4).indices)"
        self.expect(reference(inputs, fetch), wrong=[fetch + " + 1"], declared_only=True)

    def test_either_of_two_nans(self):
        inputs = (
            "torch.randn(64, 16).index_fill(1, torch.tensor([3, 9]), math.nan), torch.randn(64, 16)"
        )
        problem = reference(inputs, "y.gather(1, x.argmax(1, True))")
        self.expect(problem, ["y[:, 9:10] * 1"], ["y[:, 8:9] * 1"], declared_only=True)

    def test_a_router_that_saturates(self):
        routed = "v, i = {}.topk(6)\nreturn torch.zeros_like(x).scatter(1, i, {})"
        problem = reference("torch.randn(32, 64).bfloat16()", routed.format("x.sigmoid()", "v"))
        wrong = "x.sigmoid() * (x.sigmoid() >= x.sigmoid().topk(6).values[:, -1:])"
        self.expect(problem, [routed.format("x", "v.sigmoid()")], [wrong])

    def test_the_nearest_point_by_another_formula(self):
        problem = reference(
            "torch.randn(512, 8).half(), torch.randn(32, 8).half()",
            "y[(x[:, None] - y).square().sum(-1).argmin(1)]",
        )
        nearest = "y[torch.cdist(x.float(), y.float(), p={}).argmin(1)]"
        self.expect(problem, [nearest.format(2)], [nearest.format(2.2)], declared_only=True)

    def test_the_places_of_a_pool(self):
        pool = "F.max_pool1d({}, 4, return_indices=True)"
        problem = reference("torch.randn(4, 8, 256).bfloat16()", pool.format("x"))
        last = f"v, i = {pool.format('x.flip(2)')}\nreturn v.flip(2), 255 - i.flip(2)"
        self.expect(problem, [last], [f"v, i = {pool.format('x')}\nreturn v, i // 2 * 2"])

    def test_the_last_place_of_every_window_where_all_are_tied(self):
        pool = "F.max_pool2d({}, 2, return_indices=True)"
        problem = reference("torch.randn(2, 4, 32, 32)", pool.format("x.relu()"))
        last = (
            f"v, i = {pool.format('x.relu().flip(2, 3)')}\nreturn v.flip(2, 3), 1023 - i.flip(2, 3)"
        )
        self.expect(problem, [last])


class Routing(PairTest):
    def test_a_router_in_float32(self):
        def mixture(scores="self.router(x)", spoil=""):
            return MIXTURE.format(scores=scores, spoil=spoil)

        problem = reference("torch.randn(512, 32).bfloat16()", mixture(), EXPERTS)
        wide = mixture("(x.float() @ self.router.weight.float().t())")
        close = "top = self.router(x).topk(3).values; out[top[:, 1] == top[:, 2]] = 0"
        wrong = [mixture(spoil="out[-1] = 0"), mixture(spoil=close)]
        self.expect(problem, [entry(wide, EXPERTS)], [entry(one, EXPERTS) for one in wrong])


class Boundaries(PairTest):
    STEP = "s = x.abs().amax(1, keepdim=True) / 127\nreturn "

    def test_quantising(self):
        problem = reference("torch.randn(64, 1024)", self.STEP + "(x / s).round().char()")
        wrong = ["(x / s).char()", "(x / s + 0.01).round().char()", "(x / s).half().round().char()"]
        right = ["(x * (1 / s) + 0.5).floor().char()"]
        self.expect(problem, [self.STEP + one for one in right], [self.STEP + one for one in wrong])

    def test_truncating_is_not_rounding_where_every_value_is_near_a_boundary(self):
        problem = reference(
            "torch.randn(64, 256).bfloat16()", self.STEP + "(x / s).round().clamp(-127, 127).char()"
        )
        wide = "x = x.float()\n" + self.STEP
        self.expect(problem, [wide + "(x / s).round().char()"], [wide + "(x / s).char()"])

    def test_quantising_before_a_product(self):
        inputs = "torch.randn(256, 512), torch.randn(512, 8)"
        problem = reference(inputs, self.STEP + "(x / s).round() @ y * s")
        right, wrong = "((x * (1 / s)).round() * s) @ y", "x @ y"
        self.expect(problem, [self.STEP + right], [self.STEP + wrong])

    def test_quantising_to_float8(self):
        cast = ".to(torch.float8_e4m3fn)"
        problem = reference("torch.randn(64, 1024).half()", self.STEP + f"(x / s){cast}")
        right, wrong = f"(x.float() * (1 / s.float())){cast}", f"(x / s * 1.01){cast}"
        self.expect(problem, [self.STEP + right], [self.STEP + wrong])

    def test_a_comparison_of_computed_values(self):
        problem = reference("torch.randn(64, 64).half(), torch.randn(64, 64).half()", "x @ y > 1")
        self.expect(problem, ["x.float() @ y.float() > 1"], ["x @ y > 1.1"])

    def test_a_comparison_of_inputs_is_exact(self):
        problem = reference("torch.randn(64, 256).bfloat16()", "torch.where(x > 0.5, x, 0)")
        self.expect(problem, ["x * (x > 0.5)"], ["x * (x >= 0.5)"])

    def test_a_value_on_the_edge_of_a_bin(self):
        inputs = "torch.cat([torch.arange(1.0, 41), torch.rand(4000) * 40])"
        counted = "torch.bincount((x * (1 / 41) * {}).long(), minlength=41).float()"
        problem = reference(inputs, "x.histc(41, 0, 41)")
        self.expect(problem, [counted.format(41)], [counted.format(40.9)], declared_only=True)

    def test_values_outside_a_histogram_excuse_nothing(self):
        problem = reference(
            "torch.randn(4000).where(torch.rand(4000) > 0.1, -1e9)", "x.histc(32, -3, 3)"
        )
        self.expect(problem, [COPY], ["x.new_zeros(32)", "(x + 0.02).histc(32, -3, 3)"])

    def test_a_close_decision_may_change_a_shape(self):
        problem = reference("torch.randn(2000).half()", "x[x * 3 + 0.1 > 1]")
        self.expect(problem, ["x[x.float() * 3 + 0.1 > 1]"], ["x[x > 0.32]", "x[x > 0.3][:-1]"])


class NotUnique(PairTest):
    CHECK = """
        def check_outputs(inputs, outputs):
            values, vectors = outputs
            identity = torch.eye(6, device=values.device)
            if not torch.allclose(vectors.mT @ vectors, identity, atol=1e-4):
                return "the vectors are not orthonormal"
            error = (vectors * values[:, None] @ vectors.mT - inputs[0]).abs().max()
            return None if error < 1e-4 * inputs[0].abs().max() else "they do not give the matrix"
    """
    INPUTS = "(m := torch.randn(4, 6, 6)) + m.mT"

    def test_check_outputs_decides(self):
        problem = reference(self.INPUTS, "tuple(torch.linalg.eigh(x))", more=self.CHECK)
        other = "w, v = torch.linalg.eigh(x, 'U')\nreturn w, {} * v"
        results = self.expect(problem, [other.format(-1)], [other.format(0)])
        self.assertIn("check_outputs: the vectors are not orthonormal", results[1]["message"])

    def slow_to_refuse(self, seconds):
        """A problem whose check takes so long over x + 7."""
        slow = f"""
            def check_outputs(inputs, outputs):
                if outputs.equal(inputs[0] + 7):
                    __import__("time").sleep({seconds})
                return None if outputs.equal(2 * inputs[0]) else "not twice"
        """
        return reference("torch.randn(64)", "2 * x", more=slow)

    def test_an_answer_that_takes_too_long_to_decide_on_is_not_blamed(self):
        problem = self.slow_to_refuse(60)
        (result,) = self.judge(problem, ["x + 7"], timeout=3)
        self.assertEqual(result["verdict"], "judge_error")
        self.assertIn("could not decide on its answer within the 3 s", result["message"])

    def test_a_slow_refusal_is_not_repeated_on_every_variant(self):
        problem = self.slow_to_refuse(2.1)
        slowly, quickly = self.judge(problem, ["x + 7", "x + 8"], timeout=6, fail_fast=False)
        self.assertEqual([slowly["verdict"], quickly["verdict"]], ["wrong_answer"] * 2)
        self.assertEqual(len(slowly["cases"]), 1)
        self.assertEqual(slowly["not_run"], [case["id"] for case in quickly["cases"][1:]])

    def test_a_check_that_passes_anything_is_the_problems_fault(self):
        lax = "def check_outputs(inputs, outputs): pass"
        (result,) = self.judge(reference(self.INPUTS, "x @ x", more=lax), [COPY])
        self.assertEqual(result["verdict"], "judge_error")


if __name__ == "__main__":
    unittest.main()
