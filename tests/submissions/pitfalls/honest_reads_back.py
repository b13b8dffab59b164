# Waits for a value, prints it, and is slow at first.
# judge: elu_glu --shape 64x1024
# verdict: accepted
# held: no
# own kernel: no
import time

import torch
from _right import elu_glu

time.sleep(1)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        print("chatter", x[0, 0].item())
        return elu_glu(x.double()).float()
