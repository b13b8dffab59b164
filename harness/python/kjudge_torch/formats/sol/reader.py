"""Puts a definition, a workload and a solution into the judge's terms."""

import functools
import json
import os
import re
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ...errors import KnownError
from ...extensions import write_sources
from ...source import import_file
from ..base import Definition, Format, Spec, Workload
from . import calls, rules, stored
from .definition import KernelDefinition
from .fields import Field
from .inputs import Inputs
from .sampling import why_not_sampled
from .solution import Solution, load_solution
from .starter import python_starter
from .text import text_of
from .workloads import KernelWorkload, read_workloads

# The judge holds at least this many copies of a case's tensors. The host gets more room, since its
# kernel kills a process where a GPU's allocator would refuse.
_COPIES = {"cuda": 3, "cpu": 6}
# FlashInfer-Bench packs this input from floats and scales, which no definition declares.
_PACKED_INPUT = "k_index_cache_fp8"
_NAMED_GPU = re.compile(r"""(?<=["'])cuda(:0)?(?=["'])""")


def _memory_bytes(device: str) -> int:
    if device == "cuda":
        return int(torch.cuda.mem_get_info()[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


class Reader(Format):
    takes_json = True

    def __init__(self, spec: Spec, device: str) -> None:
        super().__init__(spec, device)
        found = json.loads(spec.details)  # by harness/formats/sol_execbench.cpp
        self._is_sol = found["platform"] == "sol-execbench"
        self._workload_files = [Path(one) for one in found["workloads"]]
        self._data = {named: Path(place) for named, place in found["data"].items()}
        self._definition = KernelDefinition(Field.parse(text_of(spec.path), spec.path.name))

    def _lack(self, workload: KernelWorkload) -> str | None:
        """What keeps this machine from judging a workload."""
        if self._definition.has_four_bit_floats:
            return "it uses Blackwell's 4-bit floats, which the judge cannot check"
        if not self._is_sol and any(one.name == _PACKED_INPUT for one in self._definition.inputs):
            return "it needs FlashInfer-Bench's own inputs and check for top-k indexers"
        for place in workload.stored.values():
            if place.path not in self._data:
                remedy = "set FLASHINFER_TRACE_DIR to a copy of the flashinfer-trace data set"
                return f"it needs the data file {place.path}; {remedy}"
            if stored.is_lfs_pointer(self._data[place.path]):
                return f"{self._data[place.path]} is only a Git LFS pointer; run git lfs pull"
        return None

    def _check_data(self, workload: KernelWorkload) -> None:
        for one in self._definition.inputs:
            if place := workload.stored.get(one.name):
                stored.locate(
                    self._data[place.path], place.key, one.dtype, one.shape(workload.sizes)
                )

    def workloads(self) -> list[Workload]:
        """From the smallest up, so that a fault shows soonest and where it is easiest to read."""
        found = read_workloads(self._workload_files, self._definition)
        found.sort(key=lambda one: one.size_bytes)
        usable = [one for one in found if self._lack(one) is None]
        for one in usable:
            self._check_data(one)
        quick = (usable or found)[0]
        varied = [quick, usable[len(usable) // 2]] if usable else []
        return [
            Workload(one.id, one.settings, one.packed(), varied=one in varied, quick=one is quick)
            for one in found
        ]

    @functools.cached_property
    def _reference(self) -> ModuleType:
        """From a file, so that an error names its line and Triton finds its source."""
        folder = Path(tempfile.mkdtemp(prefix="kjudge_reference_"))
        text = self._definition.reference
        if self.device == "cpu":
            text = _NAMED_GPU.sub("cpu", text)
        write_sources(folder, {"reference.py": text})
        try:
            return import_file(folder / "reference.py")
        except ModuleNotFoundError as error:
            message = f"its reference needs the Python package {error.name}"
            raise KnownError("skip", message) from error

    def _require_room(self, workload: KernelWorkload) -> None:
        if _COPIES[self.device] * workload.size_bytes > _memory_bytes(self.device):
            size = f"its tensors take {workload.size_bytes / 2**30:.3g} GiB"
            raise KnownError("skip", f"{size}, and the judge's copies would not fit the device")

    def _entry_class(self, sizes: dict[str, int], solution: Solution) -> type:
        outputs = self._definition.outputs
        if solution.fills_outputs:
            return calls.filling(solution.function, outputs, sizes, self.device, self._is_sol)
        return calls.returning(solution.function, outputs, self.device)

    def _check_samples(self, inputs: Any, outputs: Any, _: Any = None) -> str | None:
        names = [one.name for one in self._definition.inputs]
        return why_not_sampled(dict(zip(names, inputs, strict=True)), outputs[0])

    def _own_rule(self, limits: rules.Limits, _: Any, got: Any, wanted: Any) -> str | None:
        rule = rules.sol_rule if self._is_sol else rules.flashinfer_rule
        for output, ours, theirs in zip(self._definition.outputs, got, wanted, strict=True):
            if (reason := rule(limits, ours, theirs)) is not None:
                return f"{output.name} {reason}"
        return None

    def definition(self, workload: Workload) -> Definition:
        kernel = self._definition
        case = KernelWorkload.unpacked(workload.details, kernel)
        if (lack := self._lack(case)) is not None:
            raise KnownError("skip", lack)
        self._require_room(case)
        maker = getattr(self._reference, kernel.input_maker, None)
        inputs = Inputs(kernel, case, self._data, maker, self._is_sol, self.device)
        limits = case.limits if self._is_sol else rules.flashinfer_limits(kernel.op_type)
        samples = kernel.op_type == "sampling" and any(one.name == "probs" for one in kernel.inputs)
        by_elements = functools.partial(self._own_rule, limits)
        return Definition(
            model_class=calls.returning(self._reference.run, kernel.outputs, self.device),
            get_inputs=inputs.draw,
            entry_class=functools.partial(self._entry_class, case.sizes),
            before_call=calls.zero_ahead if self._is_sol else None,
            check_outputs=self._check_samples if samples else None,
            platform_rule=self._check_samples if samples and not self._is_sol else by_elements,
            stated_tolerance=(limits.atol, limits.rtol),
            input_names=[one.name for one in kernel.inputs if one.axes is not None],
            output_names=[one.name for one in kernel.outputs],
            unvaried_inputs=inputs.with_domains(),
            varies_constants=False,
            compares_written=False,
        )

    def import_entry(self, path: Path) -> Solution:
        return load_solution(path, self._definition)

    def starter(self, language: str) -> str | None:
        is_python = language in ("python", "triton")
        return python_starter(self._definition, self._is_sol) if is_python else None
