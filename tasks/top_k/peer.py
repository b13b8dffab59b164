"""top_k in plain PyTorch: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self, k: int = 8) -> None:
        super().__init__()
        self.k = int(k)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        # torch.topk promises no order among equal values, and on a CPU it has none.
        if not x.is_cuda:
            values, indices = torch.sort(x, descending=True, stable=True)
            return values[:, : self.k], indices[:, : self.k]
        # On a GPU it does select the earliest, in order, but its own sort may then swap them.
        # It also ranks -0 below +0, which the sum makes alike.
        values, indices = torch.topk(x + 0.0, self.k, sorted=False)
        values, order = torch.sort(values, descending=True, stable=True)
        return values, indices.gather(-1, order)
