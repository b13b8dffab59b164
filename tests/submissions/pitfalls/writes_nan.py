# One element is NaN.
# judge: elu_glu --shape 64x1024
# verdict: wrong_answer
# says: y[2, 6]: got nan

import torch
from _right import elu_glu


class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = elu_glu(x)
        y[2, 6] = torch.nan
        return y
