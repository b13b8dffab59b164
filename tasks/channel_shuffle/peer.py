"""channel_shuffle in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self, groups: int = 4) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        by_group: torch.Tensor = x.unflatten(1, (self.groups, x.shape[1] // self.groups))
        return by_group.transpose(1, 2).flatten(1, 2)
