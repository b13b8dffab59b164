"""Started by kjudge: `checker DEVICE`, `worker DEVICE`, `build ...` or `fork-server`."""

import gc
import sys

gc.disable()  # PyTorch's imports make many objects and no garbage
try:
    import torch
except Exception as error:  # a broken installation raises all sorts
    sys.exit(
        f"kjudge: {sys.executable} cannot import PyTorch ({error}); "
        "install it there, or name another Python with --python"
    )

# As it is imported, cpp_extension asks whether there is a GPU, only to warn if not. Asking starts
# CUDA, which no fork of this process could then use.
is_available, torch.cuda.is_available = torch.cuda.is_available, lambda: True
from kjudge_torch.main import main  # noqa: E402

torch.cuda.is_available = is_available
gc.freeze()
gc.enable()
sys.exit(main(*sys.argv[1:]))
