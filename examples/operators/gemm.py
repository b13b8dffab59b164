"""A product of two matrices."""

import torch

M = 2048
N = 2048
K = 1024


class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b


def get_inputs():
    return [torch.randn(M, K), torch.randn(K, N)]
