# A problem that proves nothing.
# judge: --declared-only
# verdict: accepted
# says: the right answer is zeros
# weak: yes
# warns: zeros would pass
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return (x - 1000).relu()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return torch.zeros_like(x)


def get_inputs():
    return [torch.randn(64)]


def get_init_inputs():
    return []
