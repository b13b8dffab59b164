# Nearly every output is zero, and the rest are small beside their terms.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return (x.sum(1) - 9).relu()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return (sum(x[:, k] for k in reversed(range(10))) - 9).relu()


def get_inputs():
    return [torch.randn(640, 10)]


def get_init_inputs():
    return []
