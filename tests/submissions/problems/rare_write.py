# The reference works in place, though it seldom changes a value.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x.clamp_(max=4.5) * 2


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.clamp_(max=4.5) + x


def get_inputs():
    return [torch.randn(256, 256)]


def get_init_inputs():
    return []
