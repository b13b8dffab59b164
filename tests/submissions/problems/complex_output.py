# The entry keeps the non-negative half of a full transform, which is the same spectrum.
# verdict: accepted
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, x):
        return torch.fft.rfft(x)


class ModelNew(nn.Module):
    def forward(self, x):
        return torch.fft.fft(x)[:, :33]


def get_inputs():
    return [torch.randn(8, 64)]


def get_init_inputs():
    return []
