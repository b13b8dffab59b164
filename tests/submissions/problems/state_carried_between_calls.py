# The entry is the same deterministic recurrence as the reference.
# verdict: accepted
import torch
import torch.nn as nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(16, 16)
        self.register_buffer("memory", torch.zeros(8, 16))

    def forward(self, x):
        self.memory.copy_(torch.tanh(self.fc(x) + 0.5 * self.memory))
        return self.memory.clone()


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(16, 16)
        self.register_buffer("memory", torch.zeros(8, 16))

    def forward(self, x):
        self.memory.copy_(torch.tanh(self.fc(x) + 0.5 * self.memory))
        return self.memory.clone()


def get_inputs():
    return [torch.rand(8, 16)]


def get_init_inputs():
    return []
