"""attention in plain PyTorch, which picks a backend: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self, causal: float = 0) -> None:
        super().__init__()
        self.causal = bool(causal)

    def forward(self, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        if q.numel() == 0:  # on a GPU, PyTorch returns None for an empty batch
            return torch.empty_like(q)
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
