# Touches 4 GiB, a little at a time.
# judge: elu_glu --shape 2x8 --memory-limit 2048
# verdict: memory_limit
# says: (--memory-limit)

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return [bytearray(b"x") * 2**20 for _ in range(4096)]
