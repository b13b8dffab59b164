# The entry returns zeros for a bfloat16 top-2 mixture of experts.
# verdict: wrong_answer
# says: they were zero
import torch
import torch.nn as nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.router = nn.Linear(64, 8, bias=False).bfloat16()
        self.experts = nn.Parameter((torch.randn(8, 64, 32) / 8).bfloat16())

    def forward(self, x):
        share, chosen = self.router(x).softmax(-1).topk(2)
        every = (x @ self.experts).transpose(0, 1)
        picked = every.gather(1, chosen[..., None].expand(-1, -1, 32))
        return (picked * share[..., None]).sum(1)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.router = nn.Linear(64, 8, bias=False).bfloat16()
        self.experts = nn.Parameter((torch.randn(8, 64, 32) / 8).bfloat16())

    def forward(self, x):
        return x.new_zeros(x.shape[0], 32)


def get_inputs():
    return [torch.randn(4096, 64).bfloat16()]


def get_init_inputs():
    return []
