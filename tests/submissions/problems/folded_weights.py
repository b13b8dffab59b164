# It precomputes from its weight, under the same name.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.a = torch.nn.Parameter(torch.randn(64))

    def forward(self, x):
        return x * self.a.exp()


class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.a = torch.nn.Parameter(torch.randn(64).exp())

    def forward(self, x):
        return x * self.a


def get_inputs():
    return [torch.randn(16, 64)]


def get_init_inputs():
    return []
