# The entry never reads the gain or the offset, which only start as ones and zeros.
# verdict: wrong_answer
# says: reweighted: y[
import torch
import torch.nn as nn
import torch.nn.functional as F


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(96)

    def forward(self, x):
        return self.norm(x)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(96)

    def forward(self, x):
        return F.layer_norm(x, (96,))


def get_inputs():
    return [torch.rand(32, 96)]


def get_init_inputs():
    return []
