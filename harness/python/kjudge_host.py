"""Started by kjudge: `serve DEVICE` hosts the worker, and `build ...` compiles ahead of it."""

import sys

try:
    import torch  # noqa: F401
except Exception as error:  # a broken installation raises all sorts
    sys.exit(
        f"kjudge: {sys.executable} cannot import PyTorch ({error}); "
        "install it there, or name another Python with --python"
    )

from kjudge_torch.main import main

sys.exit(main(*sys.argv[1:]))
