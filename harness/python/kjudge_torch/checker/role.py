"""The checker's actions."""

import gc
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

from ..compilers import compiled, forget_shapes
from ..errors import KnownError, describe, lacks_memory
from ..formats.base import Format, Spec, Workload, open_format
from ..handover import Handover
from ..problem import Problem, allow_baseline_precision
from ..role import Role
from ..settings import Settings
from ..source import forget_file
from ..tensors import Json, borrow
from . import shortages
from .answers import digest_answers
from .calibration import Calibration
from .case import Case, unfit
from .cases import Cases
from .flops import arithmetic_of
from .native_call import NativeCall
from .probes import Probes
from .reference import Call
from .variants import DECLARED

# The calibrations of earlier workloads are kept while their weights take no more than this.
_MOST_KEPT_BYTES = 2**28


class Checker(Role):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self._files: Format | None = None
        self._opened: tuple[Spec, Settings] | None = None
        self._model_seed = 0
        self._cases: dict[str, Cases] = {}  # by workload
        self._baseline: Any = None
        self._case: Case | None = None
        self._handover = Handover()
        self._drawn = ""  # the arguments of the latest draw
        self._native_calls: WeakKeyDictionary[Calibration, NativeCall] = WeakKeyDictionary()
        self._native: tuple[Calibration, NativeCall] | None = None  # if a kj_solve has the case

    def _open(self) -> Case:
        if self._case is None:
            raise RuntimeError("no case is open")
        self._use_defaults()
        return self._case

    def _select(self, slot: int) -> Any:
        self._open().reference.reset()
        return self._baseline

    def begin_case(self, request: Json) -> None:
        self._case, self._baseline, self._handover = None, None, Handover()
        self._native = None
        super().begin_case(request)

    def _change_file(self, spec: Spec) -> None:
        """Undoes what the last reference's import, and its baseline, have changed."""
        if self._opened is not None:
            last, settings = self._opened
            if (last.path, last.digest, last.baseline) == (spec.path, spec.digest, spec.baseline):
                return
            settings.note_patches()
            settings.switch(for_entry=False)
            forget_file(last.path, keeps_snapshot=last.path == spec.path)
            gc.collect()  # the last model holds the device's memory until then
            self.begin_case({})
        self._opened = spec, Settings()

    def _open_files(self, request: Json) -> Format:
        self._use_defaults()
        spec, seed = Spec.read(request["model"]), int(request["model_seed"])
        if self._files is None or (self._files.spec, self._model_seed) != (spec, seed):
            self._files, self._cases = None, {}
            self._change_file(spec)
            allow_baseline_precision(spec)
            self._files, self._model_seed = open_format(spec, seed, self.device), seed
        return self._files

    def _cases_for(self, request: Json) -> Cases:
        files, workload = self._open_files(request), Workload(**request["workload"])
        key = repr(workload)
        if key not in self._cases:
            if sum(one.weights_bytes() for one in self._cases.values()) > _MOST_KEPT_BYTES:
                self._cases.clear()
            problem = Problem(files, workload, self._model_seed)
            if problem.definition.learn is not None:
                problem.definition.learn()
            self._cases[key] = Cases(problem)
        return self._cases[key]

    def workloads(self, request: Json) -> Json:
        return {"workloads": [asdict(one) for one in self._open_files(request).workloads()]}

    def starter(self, request: Json) -> Json:
        text = self._open_files(request).starter(request["language"])
        return {} if text is None else {"starter": text}

    def _open_native(self, cases: Cases, calibration: Calibration, is_timed: bool) -> Json:
        native = self._native_calls.get(calibration)
        if native is None or (is_timed and not native.knows_reads):
            native = NativeCall.of(calibration, self._handover, is_timed)
            self._native_calls[calibration] = native
            self._handover = cases.handover(calibration)  # the model has run again
        self._native = calibration, native
        return {"inputs": native.inputs, "native": native.describe()}

    def _choose_baseline(self, case: Case, is_timed: bool) -> Any:
        model = case.reference.model
        if case.problem.spec.baseline != "compile" or not is_timed:
            return model
        if case.compiled is None:
            forget_shapes()
            case.compiled = compiled(model)
        return case.compiled

    def open_case(self, request: Json) -> Json:
        cases = self._cases_for(request)
        calibration = cases.open(request["variant"])
        case = self._case = calibration.case
        # Counting runs the model, and the handover is what puts its state back.
        arithmetic = arithmetic_of(calibration) if request["timed"] else None
        self._handover = cases.handover(calibration)
        self._baseline = self._choose_baseline(case, request["timed"])
        # A platform's rule decides alone, even if it lets a trivial answer through.
        probes = Probes([], [], 0) if case.problem.spec.platform_decides else calibration.probes
        writable = case.problem.definition.writable_inputs
        tensors: Json = {"inputs": calibration.inputs}
        if request["native"]:
            tensors = self._open_native(cases, calibration, request["timed"])
        case.reference.release_memory()
        return tensors | {
            "outputs": calibration.outputs,
            "shapes_vary": case.shapes_vary,
            "written_inputs": sorted({*case.reference.written, *writable}),
            "weights_bytes": self._handover.size_bytes(),
            "handover": self._handover.text(),
            "arithmetic": arithmetic,
            "warnings": calibration.warnings(request["timed"]),
            "lacked_room": calibration.lacked_room,
            "passing": probes.passing(),
            "trivially_right": probes.trivially_right(),
        }

    def answers(self, request: Json) -> Json:
        self._use_defaults()
        problem = Problem(open_format(Spec.read(request["model"]), 0, self.device), Workload(), 0)
        return {"answers": digest_answers(problem)}

    def write_weights(self, request: Json) -> None:
        self._handover.write(int(request.get("address", 0)), self.device)
        if self._native is not None:
            places = [borrow(one, self.device) for one in request["inputs"]]
            self._native[1].write_weights(self._handover, places)

    def draw(self, request: Json) -> Json:
        places = [borrow(one, self.device) for one in request.get("inputs", [])]
        _, self._drawn = self._open().draw(int(request.get("seed", 0)), places)
        if self._native is None:
            return {"arguments": self._drawn}
        calibration, native = self._native
        params = native.params_of(calibration, Call(places, self._drawn, 0))
        return {"arguments": self._drawn, "native": params}

    def check(self, request: Json) -> Json:
        case = self._open()
        self.result = None  # the baseline's last output
        inputs = [borrow(one, self.device) for one in request.get("inputs", [])]
        call = Call(inputs, self._drawn, int(request.get("random_seed", 0)))
        got = [borrow(one, self.device, contiguous=True) for one in request["outputs"]]
        for index in case.reference.written:
            got.append(borrow(request["live_inputs"][index], self.device).contiguous())
        had_float64, before = not case.no_float64, shortages.count()
        try:
            reply = case.check(
                call, got, int(request.get("poison", 0)), request.get("call", 0) <= 1
            )
        except KnownError:
            raise
        except Exception as error:
            if case.variation.variant == DECLARED or lacks_memory(error):
                raise
            raise unfit(case.variation.variant, f"fails: {describe(error)['error']}") from error
        reply["lacked_room"] = shortages.count() > before
        if had_float64 and case.no_float64:
            reply["warnings"] = [case.float64_warning()]
        elif reply["lacked_room"]:
            reply["warnings"] = [shortages.WARNING]
        return reply
