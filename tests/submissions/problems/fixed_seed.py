# Its inputs never change.
# verdict: accepted
# warns: one answer would pass
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x + x


def get_inputs():
    return [torch.randn(64, generator=torch.Generator("cpu").manual_seed(1), device="cpu")]


def get_init_inputs():
    return []
