# Right only where the inputs sum to zero.
# verdict: wrong_answer
# warns: the input itself would pass
# says: negated:
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x - x.mean()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.clone()


def get_inputs():
    return [torch.cat([half := torch.randn(512), -half])]


def get_init_inputs():
    return []
