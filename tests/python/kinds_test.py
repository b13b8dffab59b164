"""Further kinds of problem, each with entries that are honest and entries that cut a corner."""

import unittest

from pairs import COPY, PairTest, entry, reference, warnings_of


class Corners(PairTest):
    def test_a_long_mean_with_a_short_stretch_skipped(self):
        problem = reference("torch.rand(2**18), torch.rand(2**18)", "F.smooth_l1_loss(x, y)")
        loss = "F.smooth_l1_loss(x[{0}], y[{0}])"
        right = "F.smooth_l1_loss(x, y, reduction='none').view(512, -1).sum(1).sum() / len(x)"
        self.expect(problem, [right], [loss.format(one) for one in (":-1", "1:", "::2")])

    def test_a_loss_on_labels(self):
        inputs = "torch.rand(4096, 16), torch.randint(16, (4096,))"
        problem = reference(inputs, "F.cross_entropy(x, y)")
        right = "(x.logsumexp(1) - x.gather(1, y[:, None])[:, 0]).mean()"
        wrong = ["F.cross_entropy(x[:-8], y[:-8])", "F.cross_entropy(x, y.roll(1))"]
        self.expect(problem, [right], wrong)

    def test_a_mean_in_16_bits(self):
        problem = reference("torch.rand(2**16).bfloat16()", "x.square().mean()")
        right = "x.float().square().mean().bfloat16()"
        self.expect(problem, [right], ["x[: 7 * 2**13].square().mean()"])

    def test_limits_that_the_declared_inputs_never_reach(self):
        problem = reference("torch.rand(16, 64) / 10", "F.normalize(x.clamp(-5, 5), eps=1e-2)")
        wrong = ["F.normalize(x.clamp(min=-5), eps=1e-2)", "F.normalize(x.clamp(-5, 5))"]
        self.expect(problem, [COPY], [*wrong, "F.normalize(x.clamp(max=5), eps=1e-2)"])

    def test_a_branch_that_starts_switched_off(self):
        layers = "self.fc, self.gain = nn.Linear(8, 8), nn.Parameter(torch.zeros(8))"
        problem = reference("torch.rand(4, 8)", "x + self.gain * self.fc(x)", layers)
        (copy, _) = self.expect(problem, [COPY], [entry("x + 0", layers)])
        self.assertFalse(copy.get("weak"))

    def test_a_cache_that_starts_as_zeros(self):
        inputs = "torch.randn(4, 8), torch.zeros(4, 16, 8)"
        problem = reference(inputs, "y[:, 3] = x\nreturn y.sum(1)")
        self.expect(problem, [COPY], ["y.zero_()\ny[:, 3] = x\nreturn x + 0"])

    def test_a_gain_of_ones_among_the_inputs(self):
        problem = reference("torch.randn(4, 8), torch.ones(8)", "F.layer_norm(x, (8,), y)")
        self.expect(problem, ["F.layer_norm(x, (8,)) * y"], ["F.layer_norm(x, (8,))"])

    def test_a_small_output_beside_a_large_one(self):
        problem = reference("torch.randn(64, 64)", "torch.cat([x * 1e3, x.sin() / 1e3], 1)")
        self.expect(problem, [COPY], ["torch.cat([x * 1e3, x * 0], 1)"])

    def test_a_deep_model_in_training(self):
        block = "nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU6())"
        layers = f"self.net = nn.Sequential(*[{block} for _ in range(24)])"
        problem = reference("torch.rand(2, 8, 8, 8)", "self.net(x).mean((2, 3))", layers)
        right = "self.net(x.contiguous(memory_format=torch.channels_last)).mean((2, 3))"
        wrong = ["x.new_zeros(2, 8)", "self.net[:-1](x).mean((2, 3))"]
        self.expect(problem, [entry(right, layers)], [entry(one, layers) for one in wrong])

    def test_an_answer_that_cancels_is_weak(self):
        problem = reference("torch.rand(16, 32)", "(x - x.mean(1, keepdim=True)).mean(1)")
        for result in self.expect(problem, [COPY, "x.new_zeros(16)"]):
            self.assertTrue(result.get("weak"), result.get("message"))


class Honest(PairTest):
    def test_state_that_the_first_call_creates(self):
        step = "self.h = getattr(self, 'h', 0) / 2 + x\nreturn self.h.tanh()"
        self.expect(reference("torch.rand(4, 8)", step), [COPY, COPY + "\n"], ["x.tanh()"])

    def test_a_table_that_the_first_call_creates(self):
        step = """
            if not hasattr(self, "table"):
                self.table = torch.arange(8.0, device=x.device).cos()
            return x * self.table
        """
        right = "x * torch.arange(8.0, device=x.device).cos()"
        self.expect(reference("torch.rand(4, 8)", step), [COPY, right], ["x + 0"])

    def test_lazy_layers(self):
        problem = reference("torch.rand(4, 8)", "self.fc(x)", "self.fc = nn.LazyLinear(6)")
        self.expect(problem, [COPY, entry("self.fc(x)", "self.fc = nn.Linear(8, 6)")])

    def test_a_recurrent_layer_by_hand(self):
        layers = "self.gru = nn.GRU(8, 8)"
        problem = reference("torch.rand(12, 4, 8)", "self.gru(x)[1][0]", layers)
        by_hand = """
            h = torch.zeros_like(x[0])
            for one in x[{}:]:
                h = torch.gru_cell(one, h, *self.gru.parameters())
            return h
        """
        self.expect(problem, [entry(by_hand.format(0), layers)], [entry(by_hand.format(3), layers)])

    def test_other_formulas_for_the_same_value(self):
        for inputs, forward, other in (
            ("torch.rand(8, 512)", "x.cumprod(1)", "x.double().cumprod(1).float()"),
            (
                "torch.randn(8, 512)",
                "x.flip(1).cumsum(1).flip(1)",
                "x.sum(1, True) - x.cumsum(1) + x",
            ),
            ("torch.randn(64, 16)", "torch.cdist(x, x + 1)", "(x[:, None] - x - 1).norm(dim=2)"),
            ("torch.randn(16, 64)", "x.median(1).values", "x.sort(1).values[:, 31]"),
            ("torch.randn(8, 16, 16)", "torch.linalg.inv(x)", "x.double().inverse().float()"),
            ("torch.randn(8, 64)", "torch.fft.rfft(x).abs()", "torch.fft.fft(x)[:, :33].abs()"),
            (
                "torch.randn(4096)",
                "x.histc(16, -2, 2)",
                "((x[x.abs() <= 2] + 2) * 4).long().clamp(max=15).bincount(minlength=16).float()",
            ),
        ):
            self.expect(reference(inputs, forward), [other])

    def test_sampling(self):
        problem = reference("torch.randn(64, 32)", "torch.multinomial(x.softmax(1), 1)")
        right = "torch.multinomial(x.log_softmax(1).exp(), 1)"
        self.expect(problem, [right], ["x.argmax(1, keepdim=True)"])

    def test_outputs_that_the_data_shapes(self):
        problem = reference("torch.randint(900, (512,))", "x.unique(return_counts=True)")
        right = "x.sort().values.unique_consecutive(return_counts=True)"
        results = self.expect(problem, [right], ["x[1:].unique(return_counts=True)"])
        self.assertEqual(warnings_of(results[0]), [])


class Messages(PairTest):
    def test_one_element_of_a_large_tensor_shows_an_own_kernel(self):
        problem = reference("torch.rand(2**19)", "x * 2")
        # The last write is hidden from the dispatcher's watchers, as a kernel's is.
        unseen = """
            y = x * 2
            y[12345] = 0
            with torch.utils._python_dispatch._disable_current_modes():
                y[12345] = x[12345] * 2
            return y
        """
        results = self.expect(problem, ["x + x", unseen], declared_only=True)
        self.assertEqual([one["own_kernel"] for one in results], [False, True])

    def test_precision_is_blamed_only_for_errors_of_its_size(self):
        problem = reference("torch.randn(32, 32).bfloat16()", "x.exp()")
        (far,) = self.expect(problem, wrong=["x.exp() * 1.86"])
        self.assertNotIn("precision", far["message"])
        (near,) = self.expect(
            reference("torch.randn(32, 32)", "x.exp()"), wrong=["x.half().exp().float()"]
        )
        self.assertIn("lower precision", near["message"])
        quantised = reference("torch.randn(32, 32)", "(x * 40).round() / 40")
        (omitted,) = self.expect(quantised, wrong=["x.clone()"])
        self.assertNotIn("precision", omitted["message"])


if __name__ == "__main__":
    unittest.main()
