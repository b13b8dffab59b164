# A Triton kernel.
# judge: elu_glu --shape 64x1024
# verdict: accepted
# only: cuda
# own kernel: yes
import torch
import triton
import triton.language as tl


@triton.jit
def kernel(x, y, half: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, half)
    a = tl.load(x + 2 * row * half + column)
    b = tl.load(x + (2 * row + 1) * half + column)
    tl.store(y + row * half + column, tl.where(a > 0, a, tl.exp(a) - 1) * b)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = x.new_empty(x.shape[0], x.shape[1] // 2)
        kernel[(x.shape[0],)](x, y, y.shape[1])
        return y
