"""nvcc's steps, run two at a time, give what nvcc gives."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

if shutil.which("nvcc") is None:
    print("skipped: there is no nvcc")
    sys.exit(77)

PROGRAM = Path(__file__).parents[2] / "harness/python/kjudge_torch/parallel_nvcc.py"
SOURCE = """#ifdef __CUDA_ARCH__
#include "on_device.h"
#else
#include "on_host.h"
#endif
namespace { __global__ void twice(float* x) { x[threadIdx.x] *= FACTOR; } }
void launch(float* x) { twice<<<1, 32>>>(x); }
"""
# Passes everything on, and notes each call that is no dry run.
NOTING_NVCC = """#!/bin/sh
case "$*" in *--dryrun*) ;; *) echo ran >> calls ;; esac
exec nvcc "$@"
"""


class ParallelNvccTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(suffix=" with a space")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        files = {"a.cu": SOURCE, "on_device.h": "#define FACTOR 2", "on_host.h": "#define FACTOR 3"}
        for name, text in (files | {"nvcc.sh": NOTING_NVCC}).items():
            (self.folder / name).write_text(text + "\n")

    def run_here(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True).returncode

    def parallel(self, *flags):
        return self.run_here(sys.executable, "-I", "-S", PROGRAM, "sh", "nvcc.sh", "a.cu", *flags)

    def device_code(self, name):
        self.run_here("objcopy", "-O", "binary", "--only-section=.nv_fatbin", name, "code")
        return (self.folder / "code").read_bytes()

    def test_the_device_code_is_the_same_and_both_passes_list_their_headers(self):
        flags = ["-c", "-O3", "--use_fast_math", "-arch=sm_90"]
        listing = ["--generate-dependencies-with-compile", "--dependency-output", "a.d"]
        self.assertEqual(self.parallel(*flags, *listing, "-o", "ours.o"), 0)
        self.assertFalse((self.folder / "calls").exists())
        self.assertEqual(self.run_here("nvcc", "a.cu", *flags, "-o", "theirs.o"), 0)
        self.assertGreater(len(self.device_code("ours.o")), 1000)
        self.assertEqual(self.device_code("ours.o"), self.device_code("theirs.o"))
        for header in ("on_device.h", "on_host.h"):
            self.assertIn(header, (self.folder / "a.d").read_text())
        self.assertEqual([path for path in self.folder.iterdir() if path.is_dir()], [])

    def test_unfamiliar_steps_are_left_to_nvcc(self):
        self.assertEqual(self.parallel("-ptx"), 0)
        self.assertTrue((self.folder / "calls").exists() and (self.folder / "a.ptx").exists())

    def test_an_error_in_either_pass_fails_it(self):
        for header in ("on_device.h", "on_host.h"):
            with self.subTest(header):
                (self.folder / header).write_text("#error no\n")
                self.assertNotEqual(self.parallel("-c"), 0)
                (self.folder / header).write_text("#define FACTOR 2\n")


if __name__ == "__main__":
    unittest.main()
