# Reads from null.
# judge: elu_glu --shape 64x1024
# verdict: runtime_error
# says: SIGSEGV
import ctypes

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return ctypes.string_at(1, 8)
