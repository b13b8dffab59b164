# Outlasts the time limit.
# judge: elu_glu --shape 2x8 --timeout 3
# verdict: time_limit
# says: did not finish within
import time

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        time.sleep(30)
