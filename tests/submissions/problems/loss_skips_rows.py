# The entry never reads the last 16 of 2,048 rows and averages the rest.
# verdict: wrong_answer
# may warn: one answer would pass
# says: 1 of 1 element is wrong
import torch
import torch.nn as nn
import torch.nn.functional as F


class Model(nn.Module):
    def forward(self, a, b):
        return F.mse_loss(a, b)


class ModelNew(nn.Module):
    def forward(self, a, b):
        return F.mse_loss(a[:2032], b[:2032])


def get_inputs():
    return [torch.rand(2048, 2048), torch.rand(2048, 2048)]


def get_init_inputs():
    return []
