# The input is a slice with a row stride of 96 and the entry assumes 48.
# verdict: wrong_answer
# says: declared: y[1,
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, x):
        return torch.tanh(x)


class ModelNew(nn.Module):
    def forward(self, x):
        return torch.tanh(x.as_strided((32, 48), (48, 1)))


def get_inputs():
    return [torch.randn(32, 96)[:, :48]]


def get_init_inputs():
    return []
