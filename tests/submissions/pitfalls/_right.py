"""A right elu_glu, for entries whose point lies elsewhere."""

import torch


def elu_glu(x):
    a, b = x.chunk(2, dim=-1)
    return torch.nn.functional.elu(a) * b
