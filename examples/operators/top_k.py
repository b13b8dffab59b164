"""The k largest values of each row, in falling order, and their places."""

import torch

ROWS = 2048
COLUMNS = 4096
K = 8


class Model(torch.nn.Module):
    def __init__(self, k):
        super().__init__()
        self.k = k

    def forward(self, x):
        return x.topk(self.k)


def get_inputs():
    return [torch.randn(ROWS, COLUMNS)]


def get_init_inputs():
    return [K]
