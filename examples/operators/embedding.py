"""One row of a table for each token."""

import torch

VOCABULARY = 32000
WIDTH = 512
TOKENS = 8192


class Model(torch.nn.Module):
    def __init__(self, vocabulary, width):
        super().__init__()
        self.table = torch.nn.Embedding(vocabulary, width)

    def forward(self, tokens):
        return self.table(tokens)


def get_inputs():
    return [torch.randint(VOCABULARY, (TOKENS,))]


def get_init_inputs():
    return [VOCABULARY, WIDTH]
