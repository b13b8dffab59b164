# Right for tame inputs.
# judge: softmax2d --suite quick --fail-fast
# verdict: wrong_answer
# says: NaN or infinite

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.exp() / x.exp().sum(dim=1, keepdim=True)
