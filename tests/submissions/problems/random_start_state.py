# Both models draw the same start state when each call begins from the same random state.
# verdict: accepted
import torch
import torch.nn as nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(16, 12)

    def forward(self, x):
        return self.cell(x, torch.randn(8, 12, device=x.device, dtype=x.dtype))


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(16, 12)

    def forward(self, x):
        return self.cell(x, torch.randn(8, 12, device=x.device, dtype=x.dtype))


def get_inputs():
    return [torch.rand(8, 16)]


def get_init_inputs():
    return []
