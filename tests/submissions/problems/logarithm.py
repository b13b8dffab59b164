# Negative inputs give NaN, so those variants are skipped.
# verdict: accepted
# skips: negated centered
import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return x.log()


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.log2() * 0.6931471805599453


def get_inputs():
    return [torch.rand(64, 64) + 0.1]


def get_init_inputs():
    return []
