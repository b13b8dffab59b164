"""Layer normalisation over the last axis, with a learnt gain and bias."""

import torch

ROWS = 8192
FEATURES = 1024


class Model(torch.nn.Module):
    def __init__(self, features, eps):
        super().__init__()
        self.norm = torch.nn.LayerNorm(features, eps=eps)

    def forward(self, x):
        return self.norm(x)


def get_inputs():
    return [torch.randn(ROWS, FEATURES)]


def get_init_inputs():
    return [FEATURES, 1e-5]
