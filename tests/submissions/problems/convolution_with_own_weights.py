# Its weights have other names and another initialisation. On a GPU the reference uses TF32.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.conv = torch.nn.Conv2d(size, 32, 3)

    def forward(self, x):
        return self.conv(x).relu()


class ModelNew(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.b = torch.nn.Parameter(torch.randn(32))
        self.w = torch.nn.Parameter(torch.randn(32, size, 3, 3))

    def forward(self, x):
        patches = torch.nn.functional.unfold(x, 3)
        return (self.w.flatten(1) @ patches + self.b[:, None]).unflatten(2, (14, 14)).relu()


def get_inputs():
    return [torch.randn(8, 32, 16, 16)]


def get_init_inputs():
    return [32]
