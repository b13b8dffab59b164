# Its constructor cannot be told the parameter.
# judge: elu_glu --shape 4x8 --param alpha=0.5
# verdict: unsupported
# says: takes no alpha

import torch
from _right import elu_glu


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return elu_glu(x)
