"""GPU MODE's problems. harness/formats/gpu_mode.cpp has read their task.yml."""

from .reader import Reader

__all__ = ["Reader"]
