"""Reads a problem, and gives the judge its cases."""

import ast
import functools
import re
from collections.abc import Sequence
from typing import Any

import torch

from ...fresh_seeds import fresh_seeds
from ...source import seed_everything
from ...tensors import map_tensors
from ..base import Definition, Workload
from ..pointers.entries import in_place_class
from ..pointers.leeway import can_be_varied, permitted_share
from ..pointers.problem_file import skip_if_lacking
from ..pointers.reader import PointerFormat
from ..pointers.signature import Parameter, check_count, check_values
from ..pointers.spread import narrow_to_spread
from . import stand_ins

_MOST_CASES = 128
_MOST_ID_CHARACTERS = 48
_SAMPLE = "sample"
_FLOATS = ("float", "double", "float16")


def _stated_rtol(tree: ast.Module) -> float:
    """The least that verify_result passes to a function as a literal, or 0."""
    found = [
        node.value.value
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef) and function.name == "verify_result"
        for node in ast.walk(function)
        if isinstance(node, ast.keyword) and node.arg == "rtol"
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, (int, float))
    ]
    return float(min(found, default=0))


def _id_of(case: dict[str, Any], number: int, taken: list[str]) -> str:
    """Its name, as one word that a shell leaves alone."""
    name = re.sub(r" *([=,]) *", r"\1", str(case.get("name", "")))
    word = re.sub(r"[^A-Za-z0-9=,.]+", "_", name).strip("_")[:_MOST_ID_CHARACTERS]
    return word if word and word not in taken else f"{word or 'case'}+{number}"


def _settings_of(case: dict[str, Any]) -> dict[str, str]:
    return {
        str(key): str(value)[:100]
        for key, value in case.items()
        if key != "name" and isinstance(value, (int, float, str, tuple, list))
    }


def _as_list(returned: Any) -> list[Any]:
    return [returned] if isinstance(returned, torch.Tensor) else list(returned)


class Reader(PointerFormat):
    entry_point = "solution"

    def _read(self) -> None:
        device = self.device
        problem_class = self._find_class(vars(self.file.run(device, {"problem": stand_ins})))
        with self.file.running(f"{problem_class.__name__}()"):
            self._problem = problem_class()
        self.file.require_methods(
            self._problem, "reference_solution", "generate_test_cases", "verify_result"
        )
        self.parameters = self._read_parameters()
        self._outputs = [one for one in self.parameters if one.is_written]
        if not self._outputs:
            raise self.file.malformed("parameters", "has no output: a pointer that is not const")
        self._rtol = 0 if self._problem.is_exact else _stated_rtol(self.file.parse())

    def _find_class(self, names: dict[str, Any]) -> Any:
        """The platform goes by the folder's name, but a user's copy may have been renamed."""
        classes = {
            name: one
            for name, one in names.items()
            if isinstance(one, type) and stand_ins.Problem in one.__mro__[1:]
        }
        wanted = self.spec.path.parent.name.replace("-", "_")
        if wanted not in classes and len(classes) != 1:
            raise self.file.malformed(f"the class {wanted}", "is missing; derive it from Problem")
        return classes.get(wanted) or classes.popitem()[1]

    def _read_parameters(self) -> list[Parameter]:
        listed = self._problem.parameters
        if not isinstance(listed, (list, tuple)):
            raise self.file.malformed("parameters", "is missing, or is not a list")
        check_count(self.file, "parameters", len(listed))
        parameters = []
        for index, one in enumerate(listed):
            if not isinstance(one, dict) or not isinstance(one.get("name"), str):
                raise self.file.malformed(f"parameters[{index}]", "is not a dict with a name")
            if str(one.get("type")) not in stand_ins.TYPES:
                fault = f"is {repr(one.get('type'))[:40]}; give one of {', '.join(stand_ins.TYPES)}"
                raise self.file.malformed(f"parameters[{index}].type", fault)
            c_type, is_pointer = stand_ins.TYPES[one["type"]][0], bool(one.get("pointer"))
            is_written = is_pointer and not one.get("const")
            parameters.append(Parameter(one["name"], c_type, is_pointer, is_written))
        return parameters

    def _cases(self, method: str) -> list[dict[str, Any]]:
        with self.file.running(method):
            made = getattr(self._problem, method)()
        cases = [made] if isinstance(made, dict) else made
        if not isinstance(cases, (list, tuple)) or not 1 <= len(cases) <= _MOST_CASES:
            found = f"{len(made)} cases" if isinstance(made, list) else f"a {type(made).__name__}"
            raise self.file.malformed(method, f"returns {found}; give a list of 1 to {_MOST_CASES}")
        for index, case in enumerate(cases):
            if not isinstance(case, dict) or not callable(case.get("create_inputs")):
                raise self.file.malformed(method, f"gives case {index + 1} no create_inputs")
        return list(cases)

    def _case(self, details: str) -> dict[str, Any]:
        if details == _SAMPLE:
            return self._cases("generate_sample")[0]
        return self._cases("generate_test_cases")[int(details or 0)]

    def _extras(self, details: str) -> list[Any]:
        """A tensor among them stays where the problem made it: some are on the host."""
        with self.file.running("get_extra_params"):
            extras = list(self._problem.get_extra_params(self._case(details)))
        last = self.parameters[max(len(self.parameters) - len(extras), 0) :]
        check_values(self.file, "get_extra_params", last, extras[: len(last)])
        return extras

    def _inputs(self, details: str) -> list[Any]:
        try:
            with fresh_seeds():
                inputs = list(self._case(details)["create_inputs"]())
        except Exception as error:
            skip_if_lacking(error)
            raise
        return list(map_tensors(torch.Tensor.contiguous, inputs))

    def _check_arguments(self, inputs: list[Any], extras: list[Any]) -> None:
        if len(inputs) + len(self._outputs) + len(extras) != len(self.parameters):
            counts = f"{len(inputs)} inputs, {len(self._outputs)} outputs and {len(extras)} extras"
            fault = f"lists {len(self.parameters)}, but a case has {counts}"
            raise self.file.malformed("parameters", fault)
        check_values(self.file, "create_inputs", self.parameters[: len(inputs)], inputs)

    def workloads(self) -> list[Workload]:
        """Only the first case is drawn here, since the others may take gigabytes."""
        self._skip_if_unread()
        seed_everything(0, self.device)
        with self.file.running("create_inputs"):
            inputs = self._inputs("0")
        self._check_arguments(inputs, self._extras("0"))
        found = []
        if hasattr(self._problem, "generate_sample"):  # whose values are mostly literal
            settings = _settings_of(self._case(_SAMPLE))
            found.append(Workload(_SAMPLE, settings, _SAMPLE, timed=False, varied=False))
        for index, case in enumerate(self._cases("generate_test_cases")):
            name, is_first = _id_of(case, index + 1, [one.id for one in found]), index == 0
            varied = is_first and can_be_varied(inputs)
            found.append(Workload(name, _settings_of(case), str(index), True, varied, is_first))
        return found

    def _platform_rule(self, _: Any, got: list[Any], expected: list[Any]) -> str | None:
        count = len(self._outputs)
        theirs, ours = ([one.cpu() for one in answer[:count]] for answer in (expected, got))
        pair = (theirs[0], ours[0]) if count == 1 else (tuple(theirs), ours)
        passes, findings = self._problem.verify_result(*pair)
        return None if passes else f"verify_result refuses it: {findings}"

    def _verify_against_reference(self, inputs: list[Any], outputs: Any) -> str | None:
        expected = _as_list(self._problem.reference_solution(*inputs))
        return self._platform_rule(inputs, _as_list(outputs), expected)

    def _has_many_answers(self) -> bool:
        """Codes that need not be exact, as from quantising, can only be judged by their meaning."""
        pairs = zip(self.parameters, self._problem.parameters, strict=True)
        has_floats = any(one.is_written and listed["type"] in _FLOATS for one, listed in pairs)
        return not has_floats and not self._problem.is_exact

    def definition(self, workload: Workload) -> Definition:
        self._skip_if_unread()
        reference_solution, extras = (
            self._problem.reference_solution,
            self._extras(workload.details),
        )

        class Reference(torch.nn.Module):
            def forward(self, *inputs: Any) -> Any:
                try:
                    return reference_solution(*inputs)
                except Exception as error:
                    skip_if_lacking(error)
                    raise

        def arrange(inputs: Sequence[Any], outputs: list[torch.Tensor]) -> list[Any]:
            return [*inputs, *outputs, *extras]

        def get_inputs() -> list[Any]:
            inputs = self._inputs(workload.details)
            self._check_arguments(inputs, extras)
            return inputs

        zeroed = range(len(self._outputs))
        given = self.parameters[: self.parameters.index(self._outputs[0])]
        definition = Definition(
            model_class=Reference,
            get_inputs=get_inputs,
            entry_class=lambda entry: in_place_class(entry, arrange, zeroed, [], self.device),
            check_outputs=self._verify_against_reference if self._has_many_answers() else None,
            platform_rule=self._platform_rule,
            least_share=permitted_share(self._rtol),
            input_names=[one.name for one in given if one.is_pointer],
            output_names=[one.name for one in self._outputs],
        )
        if workload.details != _SAMPLE:
            definition.learn = functools.partial(narrow_to_spread, definition, self.device)
        return definition
