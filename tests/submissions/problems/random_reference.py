# No entry can be right.
# verdict: judge_error
# says: reference is random
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x + torch.rand_like(x)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x


def get_inputs():
    return [torch.randn(64, 64)]


def get_init_inputs():
    return []
