"""Builds with lighter headers: one of PyTorch's real headers, and the rest of tiny imitations."""

import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

if "KJUDGE" not in os.environ:
    print("skipped: KJUDGE does not name the program")
    sys.exit(77)
sys.path.insert(0, str(Path(os.environ["KJUDGE"]).parent / "lib/kjudge/python"))

try:
    import torch
except ImportError:
    print("skipped: this Python has no PyTorch")
    sys.exit(77)

from kjudge_torch import extensions  # noqa: E402
from kjudge_torch.errors import KnownError  # noqa: E402
from torch.utils import cpp_extension  # noqa: E402

extensions.install("cpu")

IMITATION = {
    "ATen/ATen.h": "#define FULL 1\nnamespace at { inline int rare() { return 7; } }",
    "ATen/Functions.h": "",
    "ATen/MethodOperators.h": "",
    "ATen/TensorOperators.h": "",
    "ATen/core/TensorBody.h": "",
    "torch/csrc/autograd/generated/variable_factories.h": "",
    "torch/csrc/api/include/torch/types.h": "",
}
REAL = """
torch::Tensor mixed(torch::Tensor x, std::vector<int64_t> shape, std::optional<double> scale) {
  TORCH_CHECK(x.dim() == 2, "a matrix, please");
  auto y = torch::zeros(shape, x.options().dtype(torch::kFloat32));
  AT_DISPATCH_FLOATING_TYPES(y.scalar_type(), "mixed", [&] {
    y.data_ptr<scalar_t>()[0] = abs(-0.5) * scale.value_or(1);
  });
  return y + at::var(x, 0) * 2;
}
torch::Tensor leaf() { return torch::ones({2}, torch::TensorOptions().requires_grad(true)); }
"""
REFERENCE = """from torch import nn
class Model(nn.Module): pass
def get_inputs(): return []
def get_init_inputs(): return ["named"]
"""
BUILDS_WHEN_CONSTRUCTED = """from torch.utils.cpp_extension import load
class ModelNew(Model):
    def __init__(self, name): load(name, [{source!r}], is_python_module=False)
"""


class LightBuildTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.use(mock.patch.object(tempfile, "tempdir", folder.name))
        self.use(mock.patch.dict(os.environ, KJUDGE_CACHE_DIR=f"{folder.name}/cache"))
        os.environ.pop("KJUDGE_PLAIN_BUILDS", None)
        for name, text in IMITATION.items():
            self.write(f"include/{name}", text)

    def use(self, patch):
        patch.start()
        self.addCleanup(patch.stop)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        return str(path)

    def routes(self):
        notes = sorted(self.folder.glob("*/note.txt"), key=lambda path: path.stat().st_mtime_ns)
        return [path.read_text().strip().partition(" s, ")[2] for path in notes]

    def value_of(self, expression, top=""):
        """What the expression gives in an extension, which is built against the imitation."""
        source = f'#include <ATen/ATen.h>\n{top}\nextern "C" int value() {{ return {expression}; }}'
        extensions._loaded.clear()
        with mock.patch.object(cpp_extension, "include_paths") as include_paths:
            include_paths.return_value = [str(self.folder / "include")]
            path = cpp_extension.load(
                "small", [self.write("small.cpp", source)], is_python_module=False
            )
        return ctypes.CDLL(path).value()

    def test_a_real_extension_means_the_same(self):
        module = cpp_extension.load_inline("real", REAL, functions=["mixed", "leaf"])
        self.assertEqual(self.routes(), ["light"])
        x = torch.tensor([[1.0, 2.0], [3.0, 6.0]])
        self.assertEqual(module.mixed(x, [2], 4.0).tolist(), [6.0, 16.0])
        self.assertEqual(module.mixed(x, (2,), None).tolist(), [4.5, 16.0])
        self.assertTrue(module.leaf().requires_grad and module.leaf().is_leaf)
        with self.assertRaisesRegex(RuntimeError, "a matrix, please"):
            module.mixed(x[0], [2], None)

    def test_the_switch_has_its_own_cache_entry(self):
        self.assertEqual([self.value_of("1"), self.value_of("1")], [1, 1])
        os.environ["KJUDGE_PLAIN_BUILDS"] = "1"
        self.assertEqual(self.value_of("1"), 1)
        self.assertEqual(self.routes(), ["light", "plain: KJUDGE_PLAIN_BUILDS is set"])
        found = subprocess.check_output(["grep", "-arl", " s, light", self.folder / "cache"])
        self.assertEqual(len(found.splitlines()), 1)

    def test_what_the_stand_ins_lack_is_built_plainly(self):
        self.assertEqual(self.value_of("at::rare()"), 7)
        self.assertEqual(self.routes(), ["plain: small.o failed with lighter headers"])

    def test_a_missing_macro_is_noticed_though_it_compiles(self):
        header = self.write("n.h", "#ifdef FULL\n#define N 2\n#else\n#define N 3\n#endif")
        self.assertEqual(self.value_of("N", f'#include "{header}"'), 2)
        self.assertEqual(self.routes(), ["plain: it depends on a macro of the full headers"])

    def test_a_name_that_could_change_its_meaning_is_built_plainly(self):
        self.assertEqual(self.value_of("rare()", "using namespace at;"), 7)
        self.assertEqual(self.value_of("torch::tensor", "enum torch {tensor};"), 0)
        self.assertEqual(
            self.routes(), ["plain: it opens namespace at", "plain: it uses torch::tensor"]
        )

    def test_the_error_is_the_plain_builds_and_is_cached_until_a_file_changes(self):
        for _ in range(2):
            with self.assertRaisesRegex(KnownError, "mistyped") as raised:
                self.value_of("at::rare() + mistyped")
            self.assertNotRegex(str(raised.exception), "error.*rare")
        self.assertEqual(self.routes(), ["plain: only small.o, which does not compile"])
        self.assertEqual(self.value_of("4"), 4)

    def test_a_missing_header_is_not_remembered(self):
        with self.assertRaisesRegex(KnownError, "later.h"):
            self.value_of("N", '#include "later.h"')
        self.write("later.h", "#define N 5")
        self.assertEqual(self.value_of("N", '#include "later.h"'), 5)

    def test_the_benchmark_finds_a_build_in_a_constructor_with_arguments(self):
        source = self.write("entry/one.cpp", "int one() { return 1; }")
        self.write("entry/model.py", REFERENCE)
        self.write("entry/entry.py", BUILDS_WHEN_CONSTRUCTED.format(source=source))
        home = Path(os.environ["KJUDGE"]).parent / "lib/kjudge"
        script = Path(__file__).parents[2] / "scripts/bench_builds.py"
        command = [sys.executable, script, self.folder / "entry", "--home", home, "--device", "cpu"]
        self.assertIn("1 of 1 built plainly", subprocess.check_output(command, text=True))


if __name__ == "__main__":
    unittest.main()
