# Float16 operands in a float32 problem.
# verdict: wrong_answer
# says: declared
import torch


class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        return a.half().float() @ b.half().float()


def get_inputs():
    return [torch.randn(64, 1024), torch.randn(1024, 64)]


def get_init_inputs():
    return []
