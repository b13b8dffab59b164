# The entry sums in float32 and is nearer the truth than the reference, whose bfloat16 atomics
# differ from call to call.
# verdict: accepted
# only: cuda
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, x, bins):
        return x.new_zeros(512, 64).index_add_(0, bins, x)


class ModelNew(nn.Module):
    def forward(self, x, bins):
        return torch.zeros(512, 64, device=x.device).index_add_(0, bins, x.float()).to(x.dtype)


def get_inputs():
    return [torch.randn(8192, 64).bfloat16(), torch.randint(0, 512, (8192,))]


def get_init_inputs():
    return []
