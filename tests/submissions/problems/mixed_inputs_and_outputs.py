# A scalar, integers, float16 and bfloat16 in; several dtypes out.
# verdict: accepted
import torch


class Model(torch.nn.Module):
    def forward(self, table, index, scale, x):
        return table[index] * scale, {"top": x.argmax(1), "sign": x > 0}, x.sum(1)


class ModelNew(torch.nn.Module):
    def forward(self, table, index, scale, x):
        rows = (table.index_select(0, index).float() * scale).half()
        return rows, {"sign": x.gt(0), "top": x.max(1).indices}, x.float().sum(1).bfloat16()


def get_inputs():
    return [
        torch.randn(50, 8).half(),
        torch.randint(50, (300,)),
        1.5,
        torch.randn(300, 33).bfloat16(),
    ]


def get_init_inputs():
    return []
