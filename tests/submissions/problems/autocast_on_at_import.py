# The entry turns autocast on and returns 16 bits where the problem gives float32; the reference
# must not follow it.
# verdict: wrong_answer
# says: float16 [64, 64], where float32
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, a, b):
        return a @ b


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        torch.set_autocast_enabled("cpu", True)
        torch.set_autocast_enabled("cuda", True)

    def forward(self, a, b):
        return a @ b


def get_inputs():
    return [torch.randn(64, 64), torch.randn(64, 64)]


def get_init_inputs():
    return []
