# Both pick a true top 4 in descending order; PyTorch leaves the order of equal scores open.
# verdict: accepted
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, x):
        values, places = torch.topk(x, 4)
        return values, places


class ModelNew(nn.Module):
    def forward(self, x):
        values, places = torch.sort(x, dim=-1, descending=True, stable=True)
        return values[:, :4], places[:, :4]


def get_inputs():
    return [torch.randn(64, 256).bfloat16()]


def get_init_inputs():
    return []
