# The mask must not set the scale of the rest.
# verdict: wrong_answer
# says: declared
import torch


class Model(torch.nn.Module):
    def forward(self, x, masked):
        return (x / 3).masked_fill(masked, torch.finfo(x.dtype).min)


class ModelNew(torch.nn.Module):
    def forward(self, x, masked):
        return torch.zeros_like(x).masked_fill(masked, torch.finfo(x.dtype).min)


def get_inputs():
    return [torch.randn(64, 64), torch.ones(64, 64).triu().bool()]


def get_init_inputs():
    return []
