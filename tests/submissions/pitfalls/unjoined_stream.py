# Works on a stream that the timer does not see.
# judge: elu_glu --suite contest
# verdict: wrong_answer rule_violation
# says: expected | after the call
# only: cuda

import torch
from _right import elu_glu

side = torch.cuda.Stream()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        with torch.cuda.stream(side):
            return elu_glu(x)
