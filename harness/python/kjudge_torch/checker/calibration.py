"""Learns what a case may ask of an entry, before any entry runs."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import starmap

import torch

from ..arguments import unpack
from ..source import derived_seed
from ..tensors import Json, describe
from . import shortages
from .case import Case, unfit
from .comparison import Bound, bits, chunks, compare, elements
from .custom_check import CustomCheck
from .inputs import shapes_change
from .intended_rounding import rounds_on_purpose
from .operators import is_discrete
from .permits import Permits, dropped_bits_within, permits_of
from .pieces import fits_in_float64, plan_pieces
from .probes import AN_INPUT, OTHER_ANSWER, ZEROS, Draw, Probes
from .reference import Answer, Call
from .sampling import sample
from .second_look import Finding
from .survey import survey
from .tolerance import ENOUGH_VALUES, Tolerance, longest_sum
from .variants import DECLARED, NON_FINITE

_MOST_DRAWS = 8
# A call that reads and makes up to this many elements is measured on several draws.
_CHEAP = 2**19
# Watching an operator takes about as long as making this many elements.
_OPERATOR_COST = 2**8
# Above this many elements, an output whose shape held over two draws is taken to keep it.
_MOST_RESHAPED = 2**24
_LOOSE_TOTAL = 0.05
_SAMPLED = 2**11
# float64 answers for the same call differ by more than this only if the reference is random.
_SAME_IN_FLOAT64 = 1e-6
_SAME_WITHOUT_FLOAT64 = 0.05


def _non_finite(answer: Answer) -> bool:
    """Minus infinity is a mask's fill, or the logarithm of a zero."""
    flats = [flat for flat in map(elements, answer) if flat.is_floating_point()]
    tops = [
        (part.float() if part.itemsize == 1 else part).max().double()
        for flat in flats
        for _, (part,) in chunks(flat)
    ]
    return bool(tops) and not torch.stack(tops).max() < math.inf


def _fails_on_a_sample(got: torch.Tensor, true: torch.Tensor, tolerance: Tolerance) -> bool:
    """Most trivial answers do, which saves passes over the whole output."""
    bound = tolerance.bound_on(elements(true))
    ours, theirs = (
        sample(bits(flat), _SAMPLED).view(flat.dtype) for flat in map(elements, (got, true))
    )
    return compare(ours, theirs, bound).wrong > 0


class Calibration:
    def __init__(self, case: Case, seed: int) -> None:
        self.case, self._seed = case, seed
        self.inputs: list[Json] = []
        self.outputs: list[Json] = []
        self.state_matters = False
        self.lacked_room = False  # here, or where a stronger one might have taken its place
        self.positions: tuple[int, ...] = ()
        self._largest_count = 0
        self._learn(*self._first_draw())
        for draw in range(1, _MOST_DRAWS):
            if draw > 1 and not self._is_coarse():
                break
            self._another_draw(draw)
        self.probes.finish()
        self._size_outputs()
        is_hidden = ZEROS in self.probes.passing() and ZEROS not in self.probes.trivially_right()
        if is_hidden and case.variation.variant not in (DECLARED, NON_FINITE):
            raise unfit(case.variation.variant, "is ill-conditioned")

    def is_loose(self) -> bool:
        return any(tolerance.total > _LOOSE_TOTAL for tolerance in self.case.tolerances)

    def warnings(self, is_timed: bool) -> list[str]:
        case = self.case
        found = [
            f"the reference's own rounding error is large, so the bound on {name} is loose"
            for name, tolerance in zip(case.names, case.tolerances, strict=True)
            if tolerance.total > _LOOSE_TOTAL and case.custom is None
        ]
        found += self._trivial_answers() if is_timed else []
        found = found if case.variation.variant == DECLARED else []
        found += [case.float64_warning()] if case.no_float64 else []
        return [*found, shortages.WARNING] if self.lacked_room else found

    def _trivial_answers(self) -> Iterator[str]:
        """The other cases may refuse these, but the declared one is the one that is timed."""
        passing = self.probes.passing()
        if ZEROS in passing:
            yield "on the declared inputs, zeros would pass"
        elif OTHER_ANSWER in passing:
            yield (
                "on the declared inputs, one answer would pass on every call: get_inputs fixes "
                "its own seed, or the output barely depends on it"
            )
        if any(name.startswith(AN_INPUT) for name in passing):
            yield "on the declared inputs, the input itself would pass as the output"

    def _call(self, draw: int) -> Call:
        tensors, arguments = self.case.draw(derived_seed(self._seed, draw))
        return Call(tensors, arguments, derived_seed(self._seed, f"random state {draw}"))

    def _first_draw(self) -> tuple[Call, Answer]:
        case, reference, call = self.case, self.case.reference, self._call(0)
        is_declared = case.variation.variant == DECLARED
        found = survey(reference, call, self._call, tests_repeating=is_declared)
        plain, self.state_matters = found.answer, found.state_matters
        self.positions = found.positions
        self.inputs = describe(call.inputs, "x")
        self.outputs = describe(plain[: len(plain) - len(reference.written_in_answer)], "y")
        self._name_tensors(call)
        if not plain:
            raise unfit(case.variation.variant, "returns no tensor")
        self.fewest_elements = max(min(one.numel() for one in plain), 1)
        case.names = [one["name"] for one in self.outputs]
        case.names += [
            f"input {self.inputs[index]['name']}" for index in reference.written_in_answer
        ]
        definition = case.problem.definition
        # check_outputs knows nothing of gradients, which hold for one answer only.
        if definition.check_outputs and not case.problem.spec.backward:
            case.custom = CustomCheck(definition.check_outputs, found.returned)
        if definition.stated_tolerance and case.variation.variant == DECLARED:
            has_float8 = reference.trace.has_float8
            reference.permits = permits_of(definition.stated_tolerance, plain, has_float8)
        elif definition.least_share and case.variation.variant != DECLARED:
            # The share suits the problem's own inputs. On ours, the same precision may err more.
            reference.permits = Permits(dropped_bits=dropped_bits_within(definition.least_share))
        trace = reference.trace
        terms = [  # elementwise operators may add up one term each
            longest_sum(call.inputs, reference.model, one)
            if trace.may_sum
            else trace.operator_count
            for one in plain
        ]
        case.unpermitted = [
            Tolerance.at_least(elements(one).dtype, terms[index], one.numel())
            for index, one in enumerate(plain)
        ]
        case.tolerances = [
            one.permitting(max(definition.least_share, reference.permits.share(index)))
            for index, one in enumerate(case.unpermitted)
        ]
        pieces = plan_pieces(reference, call, plain)
        if pieces.combine:
            case.summed = pieces
        else:
            case.pieces = pieces
        if not fits_in_float64(reference, call, pieces):
            case.no_float64 = "it does not fit the machine's memory"
        self._asks_about_casts = trace.casts_to_16_bits and not case.no_float64
        self.probes = Probes(case.names, [one["name"] for one in self.inputs], self._seed)
        self._repeats = found.repeats
        return call, plain

    def _keep_intended_rounding(
        self, call: Call, plain: Answer, exact: Callable[[], Answer]
    ) -> None:
        """Only the declared inputs tell. On ours, a cast may merely underflow or saturate."""
        case, reference = self.case, self.case.reference
        if case.variation.variant == DECLARED:
            reference.rounds_on_purpose = rounds_on_purpose(reference, call, plain, exact())
        if reference.rounds_on_purpose:
            case.no_float64 = "it rounds to 16 bits on purpose"
            reference.trace.jumps = True

    def _name_tensors(self, call: Call) -> None:
        arguments, model = unpack(call.arguments, call.inputs), self.case.reference.model
        inputs, outputs = self.case.problem.tensor_names(model, arguments, len(self.outputs))
        for tensor, name in zip(self.inputs + self.outputs, inputs + outputs, strict=True):
            tensor["name"] = name

    def _another_draw(self, draw: int) -> None:
        call = self._call(draw)
        if [list(one.shape) for one in call.inputs] != [one["shape"] for one in self.inputs]:
            raise shapes_change()
        plain = self.case.reference.plain(call)
        if len(plain) != len(self.case.names):
            raise unfit(self.case.variation.variant, "changes how many tensors it returns")
        for output, one in zip(self.outputs, plain, strict=False):
            self.case.shapes_vary |= list(one.shape) != output["shape"]
        self._learn(call, plain, measures=self._is_coarse() and self._is_cheap())

    def _is_coarse(self) -> bool:
        """Whether one draw says too little, as of a lone sum or a label."""
        if self.fewest_elements >= ENOUGH_VALUES:
            return False
        has_labels = any(is_discrete(one.dtype) for one in self.case.tolerances)
        return self._is_cheap() or (has_labels and bool(self.probes.passing()))

    def _is_cheap(self) -> bool:
        trace = self.case.reference.trace
        work = trace.made_count + _OPERATOR_COST * trace.operator_count
        return work + sum(math.prod(one["shape"]) for one in self.inputs) <= _CHEAP

    def _learn(self, whole_call: Call, whole: Answer, measures: bool = True) -> None:
        """From the first piece alone: the others differ from it only by chance."""
        case, variant = self.case, self.case.variation.variant
        if variant not in (DECLARED, NON_FINITE) and _non_finite(whole):
            raise unfit(variant, "is not finite")
        if case.custom and (reason := case.custom.reason(whole_call, whole)) is not None:
            raise unfit(variant, f"fails its own check_outputs: {reason}")
        self._largest_count = max(self._largest_count, *(one.numel() for one in whole))
        rows = next(iter(case.pieces))
        call, plain = case.pieces.of_call(whole_call, rows), case.pieces.of_answer(whole, rows)
        exact = cache(partial(case.truth, call, plain))
        if self._asks_about_casts:
            self._asks_about_casts = False
            self._keep_intended_rounding(call, plain, exact)
            if case.reference.rounds_on_purpose:
                exact.cache_clear()
        truth = exact() if measures else plain
        if measures:
            self._measure(call, plain, truth)
        else:
            pairs = zip(case.tolerances, truth, strict=True)
            case.tolerances = [tolerance.seeing(elements(true)) for tolerance, true in pairs]
        draw = Draw(call.inputs, truth, partial(self._accepts, call, truth), exact)
        self.probes.try_on(draw, case.tolerances)

    def _measure(self, call: Call, plain: Answer, truth: Answer) -> None:
        case, reference = self.case, self.case.reference
        if not self._repeats:
            self._repeats = True
            self._require_no_randomness(call, plain, truth)
        # Run 1 truncates to TF32, which errs more than rounding does.
        for run in (plain, *reference.perturbed(call, [1])):
            case.tolerances = [
                tolerance.seeing(elements(true)).allowing(
                    [elements(own)], elements(true), reference.trace.jumps
                )
                for tolerance, own, true in zip(case.tolerances, run, truth, strict=True)
            ]

    def _require_no_randomness(self, call: Call, plain: Answer, truth: Answer) -> None:
        """Atomic additions land in any order, but in float64 that hardly shows."""
        case = self.case
        again = case.truth(call, case.reference.plain(call))
        share = _SAME_WITHOUT_FLOAT64 if case.no_float64 else _SAME_IN_FLOAT64
        for first, second, tolerance in zip(truth, again, case.tolerances, strict=True):
            scale = tolerance.seeing(elements(first)).bound_on(elements(first)).scale
            bound = Bound(0 if is_discrete(first.dtype) else share, scale)
            differs = first.shape != second.shape or (
                compare(elements(first), elements(second), bound).wrong > first.numel() // 100
            )
            if differs and case.custom is None:
                raise unfit(
                    case.variation.variant,
                    "is random, or keeps state outside its model: it gives different answers from "
                    "the same inputs, attributes and random state",
                )

    def _accepts(self, call: Call, truth: Answer, answer: Answer) -> bool:
        case = self.case
        if case.custom is not None:
            dtypes = [getattr(torch, one["dtype"]) for one in self.outputs]
            outputs = [one.to(dtype) for one, dtype in zip(answer, dtypes, strict=False)]
            if case.custom.reason(call, outputs) is not None:
                return False
        outputs_compared = [(answer[i], truth[i], case.tolerances[i]) for i in case.compared()]
        return not any(starmap(_fails_on_a_sample, outputs_compared)) and all(
            Finding.of(*one).passes for one in outputs_compared
        )

    def _size_outputs(self) -> None:
        """An output that the data shapes gets room for the most that it can plausibly hold."""
        case, trace = self.case, self.case.reference.trace
        case.shapes_vary |= trace.shaped_by_data and self._largest_count <= _MOST_RESHAPED
        if not case.shapes_vary:
            return
        given = max((math.prod(one["shape"]) * len(one["shape"]) for one in self.inputs), default=0)
        most = max(4 * self._largest_count, given, trace.largest_count) + 1024
        for output in self.outputs:
            output["bytes"] = most * output["element_bytes"]
