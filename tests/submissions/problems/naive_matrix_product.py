# One float32 accumulator per element, against a library.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        total = a.new_zeros(a.shape[0], b.shape[1])
        for k in range(a.shape[1]):
            total.addcmul_(a[:, k, None], b[k])
        return total


def get_inputs():
    return [torch.randn(32, 2048), torch.randn(24, 2048).t()]


def get_init_inputs():
    return []
