"""KernelJudge from Python: one engine that stays warm, and judges kernels as you send them."""

from .engine import EngineError, MachineError, UsageError
from .judge import Judge
from .result import Result
from .sources import Source

__all__ = ["EngineError", "Judge", "MachineError", "Result", "Source", "UsageError"]
