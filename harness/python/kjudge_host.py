"""Started by kjudge: `checker DEVICE`, `worker DEVICE`, `build ...` or `fork-server`."""

import gc
import sys

gc.disable()  # PyTorch's imports make many objects and no garbage
try:
    import torch  # noqa: F401
except Exception as error:  # a broken installation raises all sorts
    sys.exit(
        f"kjudge: {sys.executable} cannot import PyTorch ({error}); "
        "install it there, or name another Python with --python"
    )

from kjudge_torch.main import main  # noqa: E402

gc.freeze()
gc.enable()
sys.exit(main(*sys.argv[1:]))
