# The reference differentiates its input.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        with torch.enable_grad():
            return torch.autograd.grad(x.sin().sum(), x)[0]


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.cos()


def get_inputs():
    return [torch.randn(64, 64, requires_grad=True)]


def get_init_inputs():
    return []
