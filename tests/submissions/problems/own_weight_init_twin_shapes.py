# The arithmetic is right and the weights are declared in the same order, but two of them share a
# shape and have other names.
# verdict: accepted
import torch
import torch.nn as nn
import torch.nn.functional as F


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = nn.Linear(32, 48, bias=False)
        self.up = nn.Linear(32, 48, bias=False)

    def forward(self, x):
        return F.silu(self.gate(x)) * self.up(x)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.w_gate = nn.Parameter(torch.randn(48, 32))
        self.w_up = nn.Parameter(torch.randn(48, 32))

    def forward(self, x):
        return F.silu(x @ self.w_gate.t()) * (x @ self.w_up.t())


def get_inputs():
    return [torch.rand(16, 32)]


def get_init_inputs():
    return []
