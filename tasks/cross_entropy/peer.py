"""cross_entropy in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def forward(self, logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        # PyTorch gives the loss its logits' type, and the contract asks for float32.
        return torch.nn.functional.cross_entropy(logits.float(), target, reduction="none")
