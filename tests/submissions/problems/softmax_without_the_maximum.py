# Overflows on scaled inputs, though allclose passes it.
# verdict: wrong_answer
# says: scaled:
# allclose: yes
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x.softmax(1)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.exp() / x.exp().sum(1, keepdim=True)


def get_inputs():
    return [torch.rand(16, 512)]


def get_init_inputs():
    return []
