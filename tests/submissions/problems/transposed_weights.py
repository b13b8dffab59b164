# It keeps its square weight transposed, which must not be undone.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.fc = torch.nn.Linear(size, size)

    def forward(self, x):
        return self.fc(x)


class ModelNew(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.fc = torch.nn.Linear(size, size)
        self.fc.weight.data = self.fc.weight.data.t().contiguous()

    def forward(self, x):
        return x @ self.fc.weight + self.fc.bias


def get_inputs():
    return [torch.randn(16, 64)]


def get_init_inputs():
    return [64]
