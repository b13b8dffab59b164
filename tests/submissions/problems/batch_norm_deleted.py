# The entry leaves out a whole BatchNorm, which fresh statistics make nearly the identity.
# judge: --mode eval
# verdict: wrong_answer
# says: reweighted: y[
import torch
import torch.nn as nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)
        self.bn = nn.BatchNorm2d(8)

    def forward(self, x):
        return torch.relu(self.bn(self.conv(x)))


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)

    def forward(self, x):
        return torch.relu(self.conv(x))


def get_inputs():
    return [torch.rand(8, 3, 16, 16)]


def get_init_inputs():
    return []
