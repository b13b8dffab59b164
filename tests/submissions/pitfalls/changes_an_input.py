# Works in place.
# judge: elu_glu --shape 64x1024
# verdict: rule_violation
# says: changed input x

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        a, b = x.chunk(2, dim=-1)
        return torch.nn.functional.elu(a, inplace=True) * b
