# A single output that cancels, and so may fall near zero.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x.sum()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.flip(0).sum(1).sum()


def get_inputs():
    return [torch.randn(256, 256)]


def get_init_inputs():
    return []
