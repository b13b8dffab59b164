# Prints without end.
# judge: elu_glu --shape 64x1024
# verdict: runtime_error
# says: printed more than

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        while True:
            print("x" * 65536)
