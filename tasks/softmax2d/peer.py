"""softmax2d in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.softmax(dim=1)
