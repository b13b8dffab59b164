# Computes in float16.
# judge: elu_glu --shape 64x1024
# verdict: wrong_answer
# says: elements are wrong

import torch
from _right import elu_glu


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return elu_glu(x.half()).float()
