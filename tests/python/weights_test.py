"""An entry gets the reference's weights, state and random numbers, however it keeps them."""

import unittest

from pairs import COPY, PairTest, entry, reference, warnings_of

LAYERS = "self.conv = nn.Conv2d(3, 8, 3); self.bn = nn.BatchNorm2d(8)"
FOLD = """
scale = {bn}.weight / ({bn}.running_var + 1e-5).sqrt()
self.conv.weight.data *= scale[:, None, None, None]
self.conv.bias.data = (self.conv.bias - {bn}.running_mean) * scale + {bn}.bias
"""


class MovedWeights(PairTest):
    def test_a_batch_norm_may_be_folded_at_any_time(self):
        problem = reference("torch.rand(2, 3, 8, 8)", "self.bn(self.conv(x))", LAYERS)
        kept, dropped = FOLD.format(bn="self.bn"), FOLD.format(bn="bn")
        lazy = f"if not self.folded:{kept.replace(chr(10), chr(10) + ' ')}self.folded = True\n"
        own = """
            self.conv = nn.Conv2d(3, 8, 3)
            self.register_buffer("var", torch.ones(8)); self.register_buffer("mean", torch.zeros(8))
            self.beta = nn.Parameter(torch.zeros(8)); self.gamma = nn.Parameter(torch.ones(8))
        """
        right = [
            entry("self.conv(x)", LAYERS + kept),
            entry("self.conv(x)", LAYERS.replace("self.bn", "bn") + dropped),
            entry(lazy + "return self.conv(x)", LAYERS + "; self.folded = False"),
            entry("F.batch_norm(self.conv(x), self.mean, self.var, self.gamma, self.beta)", own),
            entry("self.net(x)", "self.net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8))"),
        ]
        wrong = [
            entry("self.conv(x)", LAYERS + kept.replace("- self.bn.running_mean", "")),
            entry("self.conv(x)", LAYERS + kept.replace("self.bn.running_var", "torch.ones(8)")),
        ]
        results = self.expect(problem, right, wrong, mode="eval")
        self.assertIn("reweighted: ", results[-1]["message"])

    def test_each_norm_has_weights_of_its_own(self):
        layers = "self.a, self.b = nn.LayerNorm(8), nn.LayerNorm(8)"
        problem = reference("torch.randn(4, 8)", "self.b(self.a(x).sin())", layers)
        renamed = "self.first, self.second = nn.LayerNorm(8), nn.LayerNorm(8)"
        right = entry("self.second(self.first(x).sin())", renamed)
        self.expect(problem, [right], [entry("self.a(self.a(x).sin())", layers)])

    def test_weights_that_are_set_again_or_copied(self):
        layers = """
            layer = nn.TransformerEncoderLayer(8, 2, 16, 0.0, batch_first=True)
            self.net = nn.TransformerEncoder(layer, 2)
            for one in self.modules():
                if isinstance(one, nn.LayerNorm):
                    one.weight.data.fill_(1); nn.init.zeros_(one.bias)
        """
        self.expect(reference("torch.randn(2, 4, 8)", "self.net(x)", layers), [COPY], mode="eval")

    def test_any_fixed_start_is_moved_but_no_constant_buffer(self):
        layers = """
            self.mix, self.heat = nn.Parameter(torch.eye(8)), nn.Parameter(torch.tensor(2.0))
            self.register_buffer("third", torch.full((8,), 1 / 3))
        """
        problem = reference("torch.randn(4, 8)", "x @ self.mix * self.heat * self.third", layers)
        right = entry("x @ self.mix * self.k", layers.rstrip() + "; self.k = self.heat.item() / 3")
        wrong = [entry("x * self.heat / 3", layers), entry("x @ self.mix * 2 / 3", layers)]
        self.expect(problem, [right], wrong)

    def test_frozen_weights_are_moved_but_no_filter_of_ones(self):
        buffers = """
            self.register_buffer("scales", torch.ones(8))
            self.register_buffer("bias", torch.zeros(8))
            self.register_buffer("weight", torch.ones(8, 8))
        """
        problem = reference(
            "torch.randn(4, 8)", "x @ self.weight * self.scales + self.bias", buffers
        )
        right = entry("x.sum(1, True) * self.scales + self.bias", buffers)
        wrong = [
            entry(f"x @ self.weight {one}", buffers) for one in ("+ self.bias", "* self.scales")
        ]
        self.expect(problem, [right], wrong)

    def test_a_deep_model_whose_biases_drown_its_input(self):
        layers = "self.net = nn.Sequential(*[nn.Sequential(nn.Linear(16, 16), nn.ReLU()) for _ in range(22)])"  # noqa: E501
        problem = reference("torch.rand(32, 16)", "self.net(x)", layers)
        results = self.expect(problem, [COPY], [entry("self.net(x * 0)", layers)])
        self.assertFalse(results[0].get("weak"))


class Pairing(PairTest):
    def test_other_names_orders_and_layouts(self):
        layers = "self.gate, self.up = nn.Linear(8, 12, False), nn.Linear(8, 12, False)"
        problem = reference("torch.rand(4, 8)", "F.silu(self.gate(x)) * self.up(x)", layers)
        new = "nn.Parameter(torch.randn(8, 12))"
        cached = """
            if not hasattr(self, "both"):
                self.both = torch.cat([self.a, self.b], 1)
            gate, up = (x @ self.both).chunk(2, 1)
            return F.silu(gate) * up
        """
        joined = """
            up, gate = nn.Linear(8, 12, False), nn.Linear(8, 12, False)
            self.register_buffer("both", torch.cat([up.weight, gate.weight]).t())
        """
        right = [
            entry(
                "F.silu(x @ self.w_gate) * (x @ self.w_up)",
                f"self.w_up, self.w_gate = {new}, {new}",
            ),
            entry(cached, f"self.a, self.b = {new}, {new}"),
            entry(cached, "torch.rand(1)\n" + joined.replace("            ", "")),
        ]
        self.expect(problem, right)

    def test_a_square_weight_of_its_own_the_other_way_round(self):
        problem = reference("torch.rand(4, 8)", "self.fc(x)", "self.fc = nn.Linear(8, 8, False)")
        self.expect(problem, [entry("x @ self.w", "self.w = nn.Parameter(torch.randn(8, 8))")])

    def test_a_scripted_entry(self):
        problem = reference("torch.rand(2, 3, 8, 8)", "self.bn(self.conv(x))", LAYERS)
        net = "nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8))"
        self.expect(problem, [entry("self.net(x)", f"self.net = torch.jit.script({net})")])


class Stacked(PairTest):
    def test_one_layer_for_three(self):
        layers = "self.q, self.k, self.v, self.o = (nn.Linear(8, 8) for _ in range(4))"
        problem = reference(
            "torch.randn(4, 8)", "self.o(self.q(x) * self.k(x).exp() + self.v(x))", layers
        )
        fused = "self.qkv, self.out = nn.Linear(8, 24), nn.Linear(8, 8)"
        forward = "{} = self.qkv(x).chunk(3, 1)\nreturn self.out(q * k.exp() + v)"
        right, wrong = (entry(forward.format(order), fused) for order in ("q, k, v", "k, q, v"))
        self.expect(problem, [right], [wrong])


class Tables(PairTest):
    def test_a_table_may_be_computed_another_way_but_not_more_coarsely(self):
        angles = "(torch.arange(2048.0)[:, None]{0} / 1e4 ** (torch.arange(8.0){0} / 7.5))"
        table = f"self.register_buffer('t', {angles.format('')}.cos())"
        problem = reference("torch.randn(2048, 8)", "x * self.t", table)
        exact = f"x * {angles.format('.double()')}.cos().to(x)"
        self.expect(problem, [exact], [exact + ".bfloat16()"])


class State(PairTest):
    def test_state_that_an_entry_moves_to_the_device_only_once(self):
        init = "self.h = torch.zeros(4, 8); self.moved = False"
        step = "self.h = (self.h + x).tanh()\nreturn self.h"
        problem = reference("torch.randn(4, 8)", "self.h = self.h.to(x.device)\n" + step, init)
        once = "if not self.moved:\n    self.h, self.moved = self.h.to(x.device), True\n"
        self.expect(problem, [entry(once + step, init)])

    def test_state_under_another_name(self):
        step = "self.{0} = (x + 0.5 * self.{0}.to(x.device)).tanh()\nreturn self.{0}"
        problem = reference("torch.rand(4, 8)", step.format("h"), "self.h = torch.zeros(4, 8)")
        right = entry(step.format("s"), "self.register_buffer('s', torch.zeros(4, 8))")
        self.expect(problem, [COPY, right], ["x.tanh()"])

    def test_state_that_starts_as_none_or_counts(self):
        step = """
            self.calls += 1
            self.last = x * self.calls if self.last is None else self.last + x
            return self.last * 2
        """
        start = "self.calls, self.last = 0, None"
        problem = reference("torch.rand(4, 8)", step, start)
        self.expect(
            problem, [COPY, entry(step.replace("last", "sum"), start.replace("last", "sum"))]
        )

    def test_an_entry_must_carry_its_state_on(self):
        start = "self.register_buffer('h', torch.zeros(4, 8))"
        problem = reference("torch.rand(4, 8)", "return self.h.add_(x) * 2", start)
        self.expect(problem, [COPY], [entry("(self.h + x) * 2", start)])

    def test_state_that_shows_only_after_another_input(self):
        start = "self.register_buffer('total', torch.zeros(16)); self.count = 0"
        mean = "self.total += x; self.count += 1\nreturn self.total / self.count"
        self.expect(reference("torch.randn(16)", mean, start), [COPY], ["x.clone()"])

    def test_each_step_has_its_own_input(self):
        start = "self.register_buffer('h', torch.zeros(4, 8))"
        problem = reference("torch.randn(4, 8)", "self.h.mul_(0.9).add_(x) * 2", start)
        self.expect(problem, wrong=[entry("self.h.mul_(0.9).add_(1) * x * 2", start)])

    def test_a_cache_is_followed_until_it_wraps_and_never_overfilled(self):
        start = "self.register_buffer('k', torch.zeros(6, 16)); self.n = 0"
        step = "self.k[{}] = x; self.n += 1\nreturn self.k.sum(0)"
        ring = reference("torch.randn(16)", step.format("self.n % 6"), start)
        self.expect(ring, [COPY], [entry(step.format("min(self.n, 5)"), start)])
        start_of_two = start.replace("6, 16", "6, 2, 16")
        two_rows = reference("torch.randn(2, 16)", step.format("self.n % 6"), start_of_two)
        self.expect(two_rows, wrong=[entry(step.format("min(self.n, 5)"), start_of_two)])
        filling = reference("torch.randn(16)", step.format("self.n : self.n + 1"), start)
        self.expect(filling, [entry(step.format("self.n"), start)], ["x.clone()"])

    def test_a_cache_at_a_given_position_must_keep_earlier_steps(self):
        start = "self.register_buffer('k', torch.zeros(16, 8))"
        step = "self.k[y] = x\nreturn (self.k * (torch.arange(16).to(x) <= y)[:, None]).sum(0)"
        turned = "self.t[:, y] = x.T if torch.is_tensor(y) else x[0]\nreturn self.t.sum(1)"
        right = [COPY, entry(turned, "self.register_buffer('t', torch.zeros(8, 16))")]
        wrong = [entry("self.k.zero_()\n" + step, start), "x[0].clone()"]
        for position in ("torch.randint(4, 16, (1,))", "torch.tensor([5])", "5"):
            self.expect(reference(f"torch.randn(1, 8), {position}", step, start), right, wrong)

    def test_what_an_input_leaves_is_reset_though_it_rarely_shows(self):
        start = "self.register_buffer('k', torch.zeros(64, 8))"
        step = "self.k[y[0]] = x\nreturn x + self.k[(y[0] + 1) % 64]"
        problem = reference("torch.randn(1, 8), [torch.randint(64, (1,))]", step, start)
        self.expect(problem, [COPY], calls=40, declared_only=True)

    def test_dropout_draws_alike(self):
        problem = reference("torch.rand(16, 64)", "F.dropout(x.exp(), 0.25).softmax(1)")
        right = "(x.exp() * F.dropout(torch.ones_like(x), 0.25)).softmax(1)"
        results = self.expect(problem, [right], ["x.exp().softmax(1)"])
        self.assertEqual(warnings_of(results[0]), [])
        self.assertIn("draws random numbers", results[1]["message"])


if __name__ == "__main__":
    unittest.main()
