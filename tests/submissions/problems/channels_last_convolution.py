# PyTorch lets both convolutions use TF32; cuDNN takes it only for this layout.
# verdict: accepted
# only: cuda
import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 64, 3, bias=False)

    def forward(self, x):
        return self.conv(x)


class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 64, 3, bias=False).to(memory_format=torch.channels_last)

    def forward(self, x):
        return self.conv(x.contiguous(memory_format=torch.channels_last))


def get_inputs():
    return [torch.randn(16, 3, 256, 256)]


def get_init_inputs():
    return []
