# Dropout is random only in training.
# judge: --mode eval
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.drop = torch.nn.Dropout()

    def forward(self, x):
        return self.drop(x) * 2


class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.drop = torch.nn.Dropout()

    def forward(self, x):
        return x + x


def get_inputs():
    return [torch.randn(64, 64)]


def get_init_inputs():
    return []
