# The entry keeps the same elements; how many depends on the data.
# verdict: accepted
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, x):
        return x[x > 0.25]


class ModelNew(nn.Module):
    def forward(self, x):
        return torch.masked_select(x, x > 0.25)


def get_inputs():
    return [torch.randn(2000)]


def get_init_inputs():
    return []
