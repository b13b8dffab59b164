# The entry returns the right value and then wipes the whole cache, of which the reference changes
# one slot.
# verdict: wrong_answer
# says: declared: input cache[
import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, token, cache):
        cache[:, -1] = token
        weights = torch.softmax((cache * token[:, None]).sum(-1) / 4, -1)
        return (weights[..., None] * cache).sum(1)


class ModelNew(nn.Module):
    def forward(self, token, cache):
        cache[:, -1] = token
        weights = torch.softmax((cache * token[:, None]).sum(-1) / 4, -1)
        out = (weights[..., None] * cache).sum(1)
        cache.zero_()
        return out


def get_inputs():
    return [torch.randn(4, 16), torch.randn(4, 10, 16)]


def get_init_inputs():
    return []
