# It draws from a source that no seed reaches, so no entry can be right.
# verdict: judge_error
# says: reference is random
import random

import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x + random.SystemRandom().random()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x


def get_inputs():
    return [torch.randn(64, 64)]


def get_init_inputs():
    return []
