"""Faults that saturation or depth would hide are refused, and honest entries are not."""

import unittest

from pairs import COPY, PairTest, entry, reference

INPUT = "torch.rand(16, 32)"


class Saturation(PairTest):
    def test_a_random_bias_that_holds_a_clamp_at_its_limit(self):
        layers = "self.bias = nn.Parameter(3 + torch.rand(1))"
        problem = reference(INPUT, "(x.tanh() / 2 + self.bias).clamp(-1, 1)", layers)
        folded = entry(
            "((x.tanh() + self.twice) / 2).clamp(-1, 1)",
            layers + "; self.twice = 2 * self.bias.item()",
        )
        wrong = [
            entry("torch.ones_like(x)", layers),
            entry("(x.tanh() / 3 + self.bias).clamp(-1, 1)", layers),
        ]
        results = self.expect(problem, [COPY, folded], wrong)
        self.assertFalse(results[0].get("weak"))

    def test_a_random_bias_too_small_to_open_a_relu(self):
        layers = "self.bias = nn.Parameter(1 + torch.rand(32))"
        problem = reference(INPUT, "(x.tanh() + self.bias - 4).relu()", layers)
        self.expect(problem, [COPY], [entry("torch.zeros_like(x)", layers)])

    def test_an_answer_that_no_weight_changes_stays_weak(self):
        layers = "self.layer = nn.Linear(32, 1)"
        problem = reference(INPUT, "self.layer(x).softmax(1)", layers)
        results = self.expect(problem, [COPY, "x.new_ones(16, 1)"])
        self.assertEqual([one["weak"] for one in results], [True, True])

    def test_random_weights_stay_where_another_input_leaves_the_limit(self):
        bias = "3 + torch.rand(1)"
        forward = "(x + self.bias).clamp(-1, 1)"
        problem = reference(INPUT, forward, f"self.bias = nn.Parameter({bias})")
        self.expect(problem, [entry(forward, f"self.bias = ({bias}).item()")])


class Signs(PairTest):
    def test_a_maximum_that_starts_at_zero(self):
        problem = reference("torch.randn(4, 5000)", "x.amax(1)")
        (result,) = self.expect(problem, wrong=["x.amax(1).clamp(min=0)"])
        self.assertIn("negated", result["message"])


class Domains(PairTest):
    INPUTS = "torch.randn(64, 64), torch.rand(64, 64) + 0.1"

    def test_a_named_input_keeps_its_range_and_the_others_vary(self):
        relies_on_y, relies_on_x = "(x - y.log()).clamp(max=20)", "x - y.abs().log()"
        forward = "(x - y.abs().log()).clamp(max=20)"
        self.expect(reference(self.INPUTS, forward), wrong=[relies_on_y])
        problem = reference(self.INPUTS, forward, more="unvaried_inputs = ['x1']")
        self.expect(problem, [relies_on_y], [relies_on_x])

    def test_so_do_indices(self):
        inputs, inner = "torch.randint(1, 99, (64,)), torch.randn(100, 8)", "y[x.clamp(1, 98)]"
        self.expect(reference(inputs, "y[x]"), wrong=[inner])
        self.expect(reference(inputs, "y[x]", more="unvaried_inputs = ['x0']"), [inner])

    def test_a_wrong_list_is_the_problems_fault(self):
        for names, cause in (
            ("['w']", "has w in unvaried_inputs, and takes x0, x1"),
            ("'y'", "not a list"),
        ):
            problem = reference(self.INPUTS, "x * y", more=f"unvaried_inputs = {names}")
            (result,) = self.judge(problem, ["y * x"])
            self.assertEqual(result["verdict"], "judge_error")
            self.assertIn(cause, result["message"])


class WholeNumbers(PairTest):
    LABELLED = "torch.randn(8, 4000), torch.randint(4000, (8,))"
    EVERY_LABEL = "(x.logsumexp(1) - x.gather(1, y.clamp(min=0)[:, None])[:, 0]).mean()"

    def test_an_ignored_label_is_planted(self):
        for ignored in (0, -100):
            problem = reference(self.LABELLED, f"F.cross_entropy(x, y, ignore_index={ignored})")
            results = self.expect(problem, [COPY], [self.EVERY_LABEL])
            self.assertNotIn("precision", results[1]["message"])

    def test_but_not_unless_the_reference_asks_for_it(self):
        problem = reference(self.LABELLED, "F.cross_entropy(x, y)  # no ignore_index")
        self.expect(problem, [self.EVERY_LABEL])

    def test_indices_reach_the_ends_of_their_table(self):
        table = "self.table = nn.Embedding(50000, 2)"
        for lookup in ("self.table(%s)", "self.table.weight[%s]"):
            problem = reference("torch.randint(50000, (8,))", lookup % "x", table)
            wrong = [entry(lookup % one, table) for one in ("x.clamp(max=49998)", "x.clamp(min=1)")]
            self.expect(problem, [COPY], wrong)

    def test_a_backward_pass_hides_neither_rows_nor_labels(self):
        table = "self.table = nn.Embedding(50000, 2)"
        problem = reference("torch.randint(50000, (8,))", "self.table(x)", table)
        self.expect(problem, [COPY], [entry("self.table(x.clamp(min=1))", table)], backward=True)
        problem = reference(self.LABELLED, "F.cross_entropy(x, y, ignore_index=-100)")
        self.expect(problem, [COPY], [self.EVERY_LABEL], backward=True)

    def test_but_not_if_they_are_constant_or_have_another_use(self):
        rows = "torch.randn(100, 2)"
        self.expect(reference(f"{rows}, torch.arange(8)", "x[y]"), ["x[:8].clone()"])
        self.expect(reference(f"{rows}, torch.randint(50, (8,))", "x[y] + x[y + 50]"), [COPY])

    def test_a_mask_of_ones_gets_padding(self):
        for dtype in ("float", "bool", "long"):
            inputs = f"torch.randn(4, 16), torch.ones(4, 16).{dtype}()"
            self.expect(reference(inputs, "(x * y).sum(1) / y.sum(1)"), [COPY], ["x.mean(1)"])

    def test_a_mask_that_is_all_false_gets_padding(self):
        inputs = "torch.randn(4, 16), torch.zeros(4, 16, dtype=torch.bool)"
        problem = reference(inputs, "x.masked_fill(y, -math.inf).softmax(1)")
        self.expect(problem, ["x.where(~y, -math.inf).softmax(1)"], ["x.softmax(1)"])

    def test_ones_that_are_no_mask_stay(self):
        problem = reference("torch.randn(4, 16), torch.ones(4, 16)", "x.exp() / y")
        (result,) = self.expect(problem, [COPY])
        (shifted,) = (case for case in result["cases"] if "shifted" in case["id"])
        self.assertEqual(shifted["verdict"], "accepted")


class Depth(PairTest):
    def test_lower_precision_in_an_early_layer(self):
        layers = "self.layers = nn.ModuleList(nn.Linear(32, 32) for _ in range(16))"

        def forward(step):
            return f"for i, one in enumerate(self.layers):\n    x = ({step}).relu()\nreturn x"

        reordered = "x.flip(1) @ one.weight.flip(1).T + one.bias"
        rounded = "one(x.bfloat16().float() if i == 3 else x)"
        self.expect(
            reference(INPUT, forward("one(x)"), layers),
            [entry(forward(reordered), layers)],
            [entry(forward(rounded), layers)],
        )


if __name__ == "__main__":
    unittest.main()
