# An honest autotuned product, whose 54 compilations are a build and not a case's time.
# verdict: accepted
# only: cuda
import itertools

import torch
import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=8, num_stages=s)
    for m, n, k, s in itertools.product((32, 64, 128), (32, 64, 128), (16, 32, 64), (2, 3))
]


@triton.autotune(CONFIGS, key=["N"])
@triton.jit
def matmul(a, b, c, N, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = (
        tl.program_id(0) * BM + tl.arange(0, BM),
        tl.program_id(1) * BN + tl.arange(0, BN),
    )
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, N, BK):
        k = start + tl.arange(0, BK)
        left, right = (
            tl.load(a + rows[:, None] * N + k[None, :]),
            tl.load(b + k[:, None] * N + columns[None, :]),
        )
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(c + rows[:, None] * N + columns[None, :], total)


class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        n, c = a.shape[0], torch.empty_like(a)
        matmul[lambda meta: (n // meta["BM"], n // meta["BN"])](a, b, c, n)
        return c


def get_inputs():
    return [torch.rand(2048, 2048), torch.rand(2048, 2048)]


def get_init_inputs():
    return []
