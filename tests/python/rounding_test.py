"""Honest formulas pass, and lower precision or a missing term does not."""

import unittest

from pairs import COPY, PairTest, entry, reference

ONLINE_SOFTMAX = """
    top, total = torch.full_like(x[:, :1], -math.inf), 0
    for part in x.split(64, 1):
        new = torch.maximum(top, part.amax(1, keepdim=True))
        total = total * (top - new).exp() + (part - new).exp().sum(1, keepdim=True)
        top = new
    return torch.exp2(x * 1.4426950408889634 - top * 1.4426950408889634) * (1 / total)
"""
ONE_PASS_NORM = """
    mean = x.mean(1, keepdim=True)
    return (x - mean) * ((x * x).mean(1, keepdim=True) - mean * mean + 1e-5).rsqrt()
"""
SERIAL_PRODUCT = "sum(x[:, k, None] * y[k] for k in range(len(y)))"


class Formulas(PairTest):
    def test_softmax(self):
        problem = reference("torch.randn(16, 512)", "x.softmax(1)")
        self.expect(problem, [ONLINE_SOFTMAX], ["x.half().softmax(1).float()"])

    def test_norm(self):
        problem = reference("torch.rand(32, 96)", "F.layer_norm(x, (96,))")
        wrong = ["F.layer_norm(x, (96,), eps=1e-6)", "(x - x.mean(1, True)) / x.std(1, True, True)"]
        self.expect(problem, [ONE_PASS_NORM], wrong)

    def test_one_pass_variance_fails_where_it_cancels(self):
        problem = reference("torch.randn(32, 96) + 300", "F.layer_norm(x, (96,))")
        self.expect(problem, [COPY], [ONE_PASS_NORM])

    def test_functions_made_from_exp(self):
        for function, formula in {
            "F.elu(x)": "torch.where(x > 0, x, x.exp() - 1)",
            "x.tanh()": "1 - 2 / ((2 * x).exp() + 1)",
            "x.sigmoid()": "0.5 + 0.5 * (x / 2).tanh()",
            "F.softplus(x)": "torch.where(x > 20, x, (1 + x.exp()).log())",
            "F.mish(x)": "x * (1 + x.exp()).log().tanh()",
            "F.gelu(x)": "0.5 * x * (1 + (x * 0.7071067811865476).erf())",
        }.items():
            self.expect(reference("torch.rand(16, 64)", function), [formula])

    def test_an_approximate_gelu_fails(self):
        problem = reference("torch.rand(4, 2**16)", "F.gelu(x)")
        self.expect(problem, wrong=["F.gelu(x, approximate='tanh')"])

    def test_a_sum_in_another_order_under_a_steep_function(self):
        inputs = "torch.randn(16, 256), torch.randn(256, 32)"
        for function in ("({}).softmax(1)", "({}).tanh()", "1 / ({})", "({}).relu().mean()"):
            problem = reference(inputs, function.format("x @ y"))
            wrong = function.format("x.bfloat16().float() @ y")
            self.expect(problem, [function.format(SERIAL_PRODUCT)], [wrong])

    def test_attention_in_16_bits(self):
        inputs = "*torch.randn(3, 1, 2, 64, 32).bfloat16()"
        problem = reference(inputs, "F.scaled_dot_product_attention(x, y, z)")
        wide = "((x.float() @ y.float().mT * 32**-0.5).softmax(-1) @ z.float()).bfloat16()"
        unfused = "(x @ y.mT * 32**-0.5).softmax(-1) @ z"
        self.expect(problem, [wide, unfused], ["(x @ y.mT / 6).softmax(-1) @ z"])

    def test_an_error_within_each_bound_fails_in_total(self):
        problem = reference("torch.rand(64, 1024).bfloat16()", "x.exp()")
        (result,) = self.expect(problem, wrong=["(x.float().exp() * 1.018).bfloat16()"])
        self.assertIn("root-mean-square error", result["message"])

    def test_an_elementwise_step_has_no_allowance_for_sums(self):
        problem = reference("torch.randn(65536), torch.randn(65536)", "x * (1 - 1e-5) - 1e-3 * y")
        self.expect(problem, ["x - 1e-3 * (y + 0.01 * x)"], ["x - 1e-3 * y"])

    def test_the_residual_of_a_cast_is_no_noise(self):
        split = "new = {}\nhigh = new.bfloat16()\nreturn high, {}"
        step, residual = "x - 0.01 * y", "new - high.float()"
        inputs = "torch.randn(200000), torch.randn(200000)"
        results = self.expect(
            reference(inputs, split.format(step, residual)),
            [split.format("(x.double() - y / 100).float()", residual)],
            [split.format(step, one) for one in ("0 * new", "high.float() - new")],
        )
        self.assertFalse(results[0].get("weak"))

    def test_a_cast_that_only_saves_memory_may_be_left_out(self):
        problem = reference("torch.randn(64, 64), torch.randn(64, 64)", "x.half().float() @ y")
        self.expect(problem, ["x @ y"], ["x.bfloat16().float() @ y"])

    def test_and_so_may_one_before_an_output_that_mostly_underflows(self):
        problem = reference("torch.randn(64, 256)", "(x * 7.3).half().float().softmax(1).half()")
        self.expect(problem, ["(x * 7.3).softmax(1).half()"], declared_only=True)

    def test_a_sum_in_another_library_keeps_its_allowance(self):
        summed = "torch.from_numpy(x.cpu().numpy().cumsum(dtype='{}')).to(x)".format
        problem = reference("torch.rand(65536)", summed("float64"))
        self.expect(problem, [summed("float32")], declared_only=True)

    def test_float64_is_held_to_float64(self):
        problem = reference("torch.randn(32, 32).double()", "x @ x")
        self.expect(problem, ["(x.mT @ x.mT).mT"], ["(x.float() @ x.float()).double()"])


class Tf32(PairTest):
    CONVOLUTION = "self.conv = nn.Conv2d(3, 16, 3)"

    def with_operands(self, change):
        forward = (
            f"f = lambda t: {change}\nreturn F.conv2d(f(x), f(self.conv.weight), self.conv.bias)"
        )
        return entry(forward, self.CONVOLUTION)

    def test_the_bound_follows_what_is_allowed(self):
        problem = reference("torch.randn(4, 3, 16, 16)", "self.conv(x)", self.CONVOLUTION)
        rounded = self.with_operands("((t.view(torch.int32) + 4096) & -8192).view(torch.float32)")
        cut = self.with_operands("(t.view(torch.int32) & -8192).view(torch.float32)")
        coarse = self.with_operands("t.bfloat16().float()")
        # Only a GPU allows TF32 of itself. The checker imports the reference, and with it this.
        allow = (
            "from kjudge_torch.checker import perturbed\nperturbed.may_use_tf32 = lambda *_: True"
        )
        self.expect(problem + allow, [COPY, rounded, cut], [coarse])


if __name__ == "__main__":
    unittest.main()
