"""Each file in tests/submissions/problems gets the verdict that its opening comment states."""

import os
import re
import unittest

from pairs import DEVICE, MORE_CALLS, ROOT, SEED, VARIANTS, Judge


def directives(path):
    return dict(re.findall(r"^# ([\w ]+): (.*)$", path.read_text(), re.MULTILINE))


def _test_of(path):
    stated = directives(path)

    @unittest.skipIf(stated.get("only", DEVICE) != DEVICE, "it needs a GPU")
    @unittest.skipIf("changes PyTorch" in stated, "its entry needs a process of its own")
    def test(self):
        self.addCleanup(os.chdir, ROOT)
        flags = stated.get("judge", "")
        judge = Judge(path, DEVICE, "eval" if "--mode eval" in flags else "train", SEED)
        variants = VARIANTS[:1] if "--declared-only" in flags else VARIANTS
        (outcome,) = judge.judge([path], variants, MORE_CALLS)
        self.assertEqual(outcome.verdict, stated["verdict"], outcome.message)
        if "says" in stated:
            self.assertIn(stated["says"], outcome.message)
        if outcome.verdict == "accepted":
            self.assertEqual(outcome.weak, "weak" in stated)
            skipped = [name for name, why in outcome.skipped.items() if "nothing to vary" not in why]
            self.assertEqual(skipped, stated.get("skips", "").split())

    return test


class Problems(unittest.TestCase):
    pass


for _path in sorted((ROOT / "tests/submissions/problems").glob("*.py")):
    setattr(Problems, f"test_{_path.stem}", _test_of(_path))

if __name__ == "__main__":
    unittest.main()
