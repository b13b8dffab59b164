"""matmul in plain PyTorch, which calls cuBLAS on a GPU: the torch:eager and torch:compile peers."""

import torch


class ModelNew(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # By default cuBLAS may round partial sums to the tensors' type. The contract wants float32.
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False

    def forward(self, a: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(a, w)
