"""prefix_sum in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # On a GPU, PyTorch would otherwise keep the running sum of halves in their own type.
        return torch.cumsum(x, dim=-1, dtype=torch.float32).to(x.dtype)
