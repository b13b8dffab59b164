"""pairwise_distance in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self, p: float = 2.0, eps: float = 1e-6) -> None:
        super().__init__()
        self.p = p
        self.eps = eps

    def forward(self, x1: torch.Tensor, x2: torch.Tensor) -> torch.Tensor:
        return torch.pairwise_distance(x1, x2, self.p, self.eps)
