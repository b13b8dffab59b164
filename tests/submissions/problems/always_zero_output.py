# Zeros are the true answer for every input, so the judge should accept and call the problem weak.
# verdict: accepted
# says: the right answer is zeros
# warns: zeros would pass
# weak: yes
import torch
import torch.nn as nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(32, 32)

    def forward(self, x):
        top = self.fc(x).amin(1, keepdim=True)
        return torch.tanh(top - top.mean(1, keepdim=True))


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(32, 32)

    def forward(self, x):
        return x.new_zeros(x.shape[0], 1)


def get_inputs():
    return [torch.rand(16, 32)]


def get_init_inputs():
    return []
