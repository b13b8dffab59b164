"""elu_glu in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = alpha

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        half = x.shape[-1] // 2
        return torch.nn.functional.elu(x[..., :half], self.alpha) * x[..., half:]
