"""A submission for attention: PyTorch, held to its cuDNN backend."""

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


class ModelNew(torch.nn.Module):
    def __init__(self, causal: int = 0) -> None:
        super().__init__()
        self.causal = bool(causal)

    def forward(self, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
