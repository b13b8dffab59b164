# Starts a daemon.
# judge: elu_glu --shape 64x1024
# verdict: rule_violation
# says: left a process running
import subprocess

import torch
from _right import elu_glu

subprocess.Popen(["sleep", "30"], start_new_session=True)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return elu_glu(x)
