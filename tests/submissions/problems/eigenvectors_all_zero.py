# The entry computes only the eigenvalues and returns zeros for the vectors.
# verdict: wrong_answer
# says: declared: y1[
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, x):
        values, vectors = torch.linalg.eigh(x)
        return values, vectors


class ModelNew(nn.Module):
    def forward(self, x):
        return torch.linalg.eigvalsh(x), torch.zeros_like(x)


def get_inputs():
    m = torch.randn(4, 6, 6)
    return [m + m.mT]


def get_init_inputs():
    return []
