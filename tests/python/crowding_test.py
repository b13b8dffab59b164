"""A passing lack of memory, as other judgings on a GPU can cause, must not decide a verdict."""

import unittest

from pairs import DEVICE, PairTest, entry, reference, warnings_of, within

ERRORS = (
    "torch.cuda.OutOfMemoryError()",
    "RuntimeError('CUDA error: out of memory')",
    "RuntimeError('CUDA error: CUBLAS_STATUS_ALLOC_FAILED')",
)
LEFT_OUT = "some runs of the reference did not fit the device's memory, and were left out"


def short_once(when, forward, error=ERRORS[0]):
    body = f"if not lacked and {when}:\n    lacked.append(1)\n    raise {error}\nreturn {forward}"
    return reference("torch.rand(64, 256)", body, more="lacked = []")


@unittest.skipUnless(DEVICE == "cpu", "beside warm checkers, a GPU's case is retried at once")
class Checker(PairTest):
    def test_a_float64_pass_is_tried_again_for_the_next_entry(self):
        for error in ERRORS:
            problem = short_once("x.dtype == torch.float64", "x * 2", error)
            first, second = self.expect(problem, ["x + x", "2 * x"], declared_only=True)
            self.assertIn("does not fit the device's memory", warnings_of(first)[0])
            self.assertEqual(warnings_of(second), [])

    def test_a_case_is_not_weakened_as_if_the_reference_had_overflowed(self):
        for error in ERRORS:
            problem = short_once("x.max() > 50", "x * 2 + 1", error)
            results = self.judge(problem, ["x.clamp(max=50) * 2 + 1"] * 2, case="scaled")
            self.assertNotEqual(results[0]["verdict"], "accepted", error)
            self.assertEqual(results[1]["verdict"], "wrong_answer", error)

    def test_a_stronger_case_is_tried_again_for_the_next_entry(self):
        problem = short_once("x.max() > 5000", "(x - 200).relu() + 1")
        first, second = self.judge(problem, ["x * 0 + 1"] * 2, case="scaled")
        self.assertIn(LEFT_OUT, warnings_of(first))
        self.assertEqual((second["verdict"], warnings_of(second)), ("wrong_answer", []))

    def test_a_second_look_that_lacked_a_run_says_so(self):
        problem = short_once(within("nudged"), "x.round().topk(4).indices")
        other_ties = "255 - x.round().flip(1).topk(4).indices"
        first, second = self.judge(problem, [other_ties] * 2, declared_only=True)
        self.assertIn(LEFT_OUT, warnings_of(first))
        self.assertEqual((second["verdict"], warnings_of(second)), ("accepted", []))


class Worker(PairTest):
    def test_a_lack_of_memory_is_a_memory_limit_at_import_and_in_a_call(self):
        for error in ERRORS:
            entries = [f"raise {error}\n" + entry("x"), f"raise {error}\nreturn x"]
            results = self.judge(reference("torch.rand(8)", "x * 2"), entries, declared_only=True)
            self.assertEqual([one["verdict"] for one in results], ["memory_limit"] * 2, error)


if __name__ == "__main__":
    unittest.main()
