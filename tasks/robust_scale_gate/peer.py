"""robust_scale_gate in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self, eps: float = 1e-5) -> None:
        super().__init__()
        self.eps = eps

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        n = x.numel()
        if n == 0:
            return x.clone()
        s = x.flatten().sort().values
        q1, median, q3 = ((s[(k * n - 1) // 4].float() + s[k * n // 4]) / 2 for k in (1, 2, 3))
        # A NaN sorts to an end, and from there spoils the median.
        median = torch.where(s[0] <= s[-1], median, torch.nan)
        wide = x.float()
        return ((wide - median) / (q3 - q1 + self.eps) * wide.sigmoid()).to(x.dtype)
