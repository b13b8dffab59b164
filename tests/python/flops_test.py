"""The operations that are counted for a PyTorch reference."""

import unittest

from pairs import COPY, DEVICE, PairTest, engine, reference


class Flops(PairTest):
    def timed(self, inputs, forward, init="", **options):
        problem, entry = self.write(reference(inputs, forward, init)), self.write(COPY)
        ran = engine().run(reference=problem, submission=entry, declared_only=True, **options)
        (case,) = ran.record["results"][0]["cases"]
        self.assertEqual(case["verdict"], "accepted", case["message"])
        return case

    def test_a_layer_and_its_gradients(self):
        layer = ("torch.randn(8, 32)", "self.layer(x).relu()", "self.layer = nn.Linear(32, 16)")
        case = self.timed(*layer)
        self.assertEqual((case["flops"], case["flop_type"]), (2 * 8 * 32 * 16, "float32"))
        self.assertIn(case["bound_by"], ("memory", "compute"))
        self.assertEqual(self.timed(*layer, backward=True)["flops"], 3 * case["flops"])

    def test_the_narrowest_type_stands_for_all(self):
        mixed = "F.conv1d(x, y).sum() + (x[0].bfloat16() @ x[1].T.bfloat16()).float()"
        case = self.timed("torch.randn(2, 4, 10), torch.randn(5, 4, 3)", mixed)
        self.assertEqual(case["flops"], 2 * (2 * 5 * 8) * (4 * 3) + 2 * 4 * 4 * 10)
        self.assertEqual(case["flop_type"], "bfloat16")

    def test_causal_attention_counts_only_the_scores_that_show(self):
        inputs = "*torch.randn(3, 1, 2, 16, 8).unbind()"
        case = self.timed(inputs, "F.scaled_dot_product_attention(x, y, z, is_causal=True)")
        self.assertEqual(case["flops"], 2 * (16 * 17 // 2) * 4 * 8)
        self.assertEqual(case["flop_type"], "tf32" if DEVICE == "cuda" else "float32")

    def test_a_reference_without_products_has_only_its_memory_floor(self):
        case = self.timed("torch.randn(8, 32)", "x.softmax(-1)")
        self.assertEqual({"flops", "bound_by", "roofline_us"} & set(case), set())
        self.assertGreater(case["wall_us"], 0)


if __name__ == "__main__":
    unittest.main()
