# A device-side assertion ends the context.
# judge: elu_glu --shape 64x1024
# verdict: runtime_error
# says: out of | assert

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x[torch.tensor([10**9], device=x.device)]
