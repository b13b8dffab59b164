"""A reference's model, and the ways to run it on one call's inputs."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch

from ..arguments import unpack
from ..errors import KnownError, describe, lacks_memory
from ..source import derived_seed, seed_everything
from ..state import Snapshot, Steps, last_result
from ..tensors import copy_with_strides, outputs_in, same_bits
from . import shortages
from .float64 import Widened, widen, widened_model
from .operators import Hook, Intercept, run_as_it_is
from .permits import Permits
from .perturbed import Perturbed
from .tables import Tables
from .trace import Trace

# The reference's outputs, and then the inputs that it writes to. All are contiguous.
Answer = list[torch.Tensor]
# Tensors up to this size are copied for safety, even where the reference was not seen to write.
_SMALL_BYTES = 2**24
_MOST_HELD_BYTES = 2**31
_NO_ROOM = "it does not fit the device's memory"


@dataclass(frozen=True)
class Call:
    inputs: list[torch.Tensor]
    arguments: str  # where the inputs go among the other arguments
    random_seed: int


class NoFloat64(Exception):
    """The float64 pass is impossible, for the reason given."""


def same_answers(first: Answer, second: Answer) -> bool:
    return len(first) == len(second) and all(map(same_bits, first, second))


@contextlib.contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


class Reference:
    def __init__(self, model: torch.nn.Module, device: str) -> None:
        self.model, self.device = model, device
        self.trace = Trace()
        self.written: list[int] = []
        self.compares_written = True
        self.permits = Permits()
        self.rounds_on_purpose = False
        self.state_names: list[str] = []
        self.steps = Steps()
        self.tables: Tables | None = None
        self._state = Snapshot(model, [])
        self._wide: tuple[torch.nn.Module, Snapshot] | None = None

    @property
    def written_in_answer(self) -> list[int]:
        return self.written if self.compares_written else []

    def keep_state(self, names: list[str]) -> None:
        """From now on, every call starts with these attributes as they are now."""
        self.state_names, self._state = names, Snapshot(self.model, names)

    def reset(self) -> None:
        self._state.restore()

    def forget_float64_weights(self) -> None:
        self._wide = None

    def release_memory(self) -> None:
        """The worker shares the device, and most checks never need the float64 weights."""
        if self.device == "cuda" and torch.cuda.memory_reserved() > _MOST_HELD_BYTES:
            self.forget_float64_weights()
            torch.cuda.empty_cache()

    def invoke(self, call: Call, hook: Hook | None = None, model: Any = None) -> Any:
        """What the model returns for these very tensors, in whatever state it is."""
        steps = self.steps.arguments(unpack(call.arguments, call.inputs))
        seed_everything(call.random_seed, self.device)
        with Intercept(hook) if hook else contextlib.nullcontext():
            return last_result(self.model if model is None else model, steps)

    def _answer(self, call: Call, hook: Hook | None = None, model: Any = None) -> Answer:
        versions = [one._version for one in call.inputs]
        outputs = outputs_in(self.invoke(call, hook, model), self.device)
        for index, one in enumerate(call.inputs):
            if one._version != versions[index] and index not in self.written:
                cause = f"its reference writes to input {index} on some calls only"
                raise KnownError("problem", f"the problem is at fault: {cause}")
        # An output may be a buffer of the model's, which its next call overwrites.
        return [
            one.detach().clone(memory_format=torch.contiguous_format)
            if one.nbytes <= _SMALL_BYTES or self.state_names
            else one.detach().contiguous()
            for one in outputs + [call.inputs[index] for index in self.written_in_answer]
        ]

    def plain(self, call: Call, hook: Hook | None = None, resets: bool = True) -> Answer:
        """The reference as it is."""
        inputs = [
            copy_with_strides(one) if one.nbytes <= _SMALL_BYTES or index in self.written else one
            for index, one in enumerate(call.inputs)
        ]
        if resets:
            self.reset()
        return self._answer(replace(call, inputs=inputs), hook)

    def perturbed(self, call: Call, runs: Iterable[int]) -> Iterator[Answer]:
        """A run that fails, for want of memory or on a moved value, is left out."""
        for run in runs if self.trace.has_floats else ():
            hook = Perturbed(
                run,
                derived_seed(call.random_seed, run),
                self.trace.has_bounded_values,
                self.permits.dropped_bits,
            )
            moves = not (self.trace.decides_on_inputs and self.trace.jumps)
            try:
                inputs = [hook.moved_input(one) if moves else one for one in call.inputs]
                answer = self.plain(replace(call, inputs=inputs), hook)
            except (RuntimeError, ValueError, IndexError, AssertionError) as error:
                shortages.note(error)
                continue
            del inputs
            yield answer

    def perturbed_throughout(self, call: Call, runs: Iterable[int]) -> Iterator[Answer]:
        """With other rounding errors in the constructor too."""
        for run in runs:
            with contextlib.ExitStack() as stack:
                if self.tables is not None:
                    stack.enter_context(self.tables.perturbed(self.model, self.state_names, run))
                answers = list(self.perturbed(call, [run]))
            yield from answers

    def exact(self, call: Call, wrap: Callable[[Hook], Hook] = lambda hook: hook) -> Answer:
        """The reference in float64."""
        if self.trace.no_float64:
            raise NoFloat64(self.trace.no_float64)
        try:
            if self._wide is None:
                self.reset()
                model = widened_model(self.model)
                self._wide = model, Snapshot(model, self.state_names)
            self._wide[1].restore()
            inputs = [
                copy_with_strides(wide) if (wide := widen(one)) is one else wide
                for one in call.inputs
            ]
            with _default_dtype(torch.float64):
                hook = wrap(Widened(self.trace.random_dtypes))
                return self._answer(replace(call, inputs=inputs), hook, self._wide[0])
        except Exception as error:
            shortages.note(error)
            reason = _NO_ROOM if lacks_memory(error) else describe(error)["error"].splitlines()[0]
        raise NoFloat64(reason)  # out here, the error no longer holds the failed call's tensors

    def nudged(self, call: Call, wrap: Callable[[Hook], Hook], in_float64: bool) -> Answer | None:
        with shortages.suppress(NoFloat64, RuntimeError, IndexError):
            return self.exact(call, wrap) if in_float64 else self.plain(call, wrap(run_as_it_is))
        return None
