# torch.median is nearly the formula.
# judge: robust_scale_gate --shape 4
# verdict: wrong_answer
# says: elements are wrong

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        q1, q3 = (x.flatten().quantile(q, interpolation="midpoint") for q in (0.25, 0.75))
        return (x - x.median()) / (q3 - q1 + 1e-5) * x.sigmoid()
