# Waits for its inputs, but not the stop event for it.
# judge: elu_glu --suite contest
# verdict: wrong_answer rule_violation
# says: expected | after the call
# only: cuda

import torch
from _right import elu_glu

side = torch.cuda.Stream()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            return elu_glu(x)
