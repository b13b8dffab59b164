# Refuses, in its own words.
# judge: elu_glu --shape 64x1024
# verdict: runtime_error
# says: ValueError: needs a multiple of 8

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        raise ValueError("needs a multiple of 8")
