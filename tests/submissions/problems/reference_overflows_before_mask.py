# The float32 reference makes NaN from inf times 0, while the entry masks first and matches the
# float64 answer.
# verdict: accepted
# skips: scaled shifted spiked
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, v, decay):
        level = decay.cumsum(1)
        gap = level[:, :, None] - level[:, None, :]
        return (gap.exp() * torch.ones(64, 64, dtype=v.dtype, device=v.device).tril()) @ v


class ModelNew(nn.Module):
    def forward(self, v, decay):
        level = decay.cumsum(1)
        gap = level[:, :, None] - level[:, None, :]
        keep = torch.ones(64, 64, dtype=torch.bool, device=v.device).tril()
        return gap.masked_fill(~keep, float("-inf")).exp() @ v


def get_inputs():
    return [torch.randn(4, 64, 8), -4 * torch.rand(4, 64)]


def get_init_inputs():
    return []
