"""attention in plain PyTorch, which picks a backend: the torch:eager and torch:compile peers."""

import torch

# The fused backends lay the batch and the heads along axes of a grid that end here.
MOST_BLOCKS = 65535


class ModelNew(torch.nn.Module):
    def __init__(self, causal: float = 0) -> None:
        super().__init__()
        self.causal = bool(causal)

    def forward(self, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        if q.numel() == 0:  # on a GPU, PyTorch returns None for an empty batch
            return torch.empty_like(q)
        for axis in (0, 1):
            if q.shape[axis] > MOST_BLOCKS:
                parts = zip(*(one.split(MOST_BLOCKS, axis) for one in (q, k, v)), strict=True)
                return torch.cat([self.forward(*part) for part in parts], axis)
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
