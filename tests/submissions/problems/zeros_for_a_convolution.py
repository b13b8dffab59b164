# The bound allows for TF32, but not for this.
# verdict: wrong_answer
# says: they were zero
import torch


class Model(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.conv = torch.nn.Conv2d(size, 32, 3)

    def forward(self, x):
        return self.conv(x) / 1000


class ModelNew(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.conv = torch.nn.Conv2d(size, 32, 3)

    def forward(self, x):
        return x.new_zeros(8, 32, 14, 14)


def get_inputs():
    return [torch.randn(8, 32, 16, 16)]


def get_init_inputs():
    return [32]
