"""SOL-ExecBench's and FlashInfer-Bench's form: a definition, its workloads, and solutions."""

from .reader import Reader

__all__ = ["Reader"]
