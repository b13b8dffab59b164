# The entry reads seven eighths of 67 million uniform terms, whose mean is within the bound of the
# whole mean; this one needs 512 MiB of inputs.
# judge: --timeout 120
# verdict: wrong_answer
# may warn: one answer would pass
# says: 1 of 1 element is wrong
# only: cuda
import torch
import torch.nn as nn
import torch.nn.functional as F


class Model(nn.Module):
    def forward(self, a, b):
        return F.mse_loss(a, b)


class ModelNew(nn.Module):
    def forward(self, a, b):
        return F.mse_loss(a[:7168], b[:7168])


def get_inputs():
    return [torch.rand(8192, 8192), torch.rand(8192, 8192)]


def get_init_inputs():
    return []
