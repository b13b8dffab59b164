"""The checker's actions."""

from pathlib import Path
from typing import Any

import torch

from ..errors import KnownError, describe
from ..handover import Handover
from ..problem import Problem
from ..role import Role
from ..tensors import Json, borrow
from .answers import digest_answers
from .case import Case, unfit
from .cases import Cases
from .reference import Call
from .variants import DECLARED


class Checker(Role):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self._cases: Cases | None = None
        self._opened: tuple[str, str, int] | None = None
        self._case: Case | None = None
        self._handover = Handover()
        self._drawn = ""  # the arguments of the latest draw

    def _open(self) -> Case:
        if self._case is None:
            raise RuntimeError("no case is open")
        self._use_defaults()
        return self._case

    def _select(self, slot: int) -> Any:
        reference = self._open().reference
        reference.reset()
        return reference.model

    def begin_case(self, request: Json) -> None:
        self._case, self._handover = None, Handover()
        super().begin_case(request)

    def open_case(self, request: Json) -> Json:
        self._use_defaults()
        path, mode, seed = request["path"], request["mode"], int(request.get("model_seed", 0))
        if self._cases is None or self._opened != (path, mode, seed):
            self._cases = Cases(Problem(Path(path), mode, seed, self.device))
            self._opened = path, mode, seed
        calibration = self._cases.open(request["variant"])
        case = self._case = calibration.case
        self._handover = self._cases.handover(calibration)
        case.reference.release_memory()
        return {
            "inputs": calibration.inputs,
            "outputs": calibration.outputs,
            "shapes_vary": case.shapes_vary,
            "written_inputs": case.reference.written,
            "weights_bytes": self._handover.size_bytes(),
            "handover": self._handover.text(),
            "warnings": calibration.warnings(),
            "passing": calibration.probes.passing(),
            "trivially_right": calibration.probes.trivially_right(),
        }

    def answers(self, request: Json) -> Json:
        self._use_defaults()
        problem = Problem(Path(request["path"]), request["mode"], 0, self.device)
        return {"answers": digest_answers(problem)}

    def write_weights(self, request: Json) -> None:
        self._handover.write(int(request.get("address", 0)), self.device)

    def draw(self, request: Json) -> Json:
        places = [borrow(one, self.device) for one in request.get("inputs", [])]
        _, self._drawn = self._open().draw(int(request.get("seed", 0)), places)
        return {"arguments": self._drawn}

    def check(self, request: Json) -> Json:
        case = self._open()
        self.result = None  # the baseline's last output
        inputs = [borrow(one, self.device) for one in request.get("inputs", [])]
        call = Call(inputs, self._drawn, int(request.get("random_seed", 0)))
        got = [borrow(one, self.device, contiguous=True) for one in request["outputs"]]
        for index in case.reference.written:
            got.append(borrow(request["live_inputs"][index], self.device).contiguous())
        had_float64 = not case.no_float64
        try:
            reply = case.check(
                call, got, int(request.get("poison", 0)), request.get("call", 0) <= 1
            )
        except (KnownError, torch.cuda.OutOfMemoryError):
            raise
        except Exception as error:
            if case.variation.variant == DECLARED:
                raise
            raise unfit(case.variation.variant, f"fails: {describe(error)['error']}") from error
        if had_float64 and case.no_float64:
            reply["warnings"] = [case.float64_warning()]
        return reply
