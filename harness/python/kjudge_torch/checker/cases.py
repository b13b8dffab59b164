"""Opens the cases of one reference, each as strong as the reference can take."""

import copy
from dataclasses import replace

import torch

from ..errors import KnownError, describe
from ..gradients import trained_names
from ..handover import Handover, Weight
from ..problem import Problem
from ..source import derived_seed
from ..state import Snapshot, attributes, delete_attributes, named_tensors
from ..tensors import same_bits
from . import shortages
from .calibration import Calibration
from .case import Case, unfit
from .integer_inputs import with_integer_uses
from .probes import OTHER_ANSWER
from .reference import Call, Reference
from .reweighting import fixed_weights, move_weights, random_offsets
from .stepping import plan_steps
from .survey import watched_names
from .tables import Tables
from .variants import (
    DECLARED,
    NON_FINITE,
    REWEIGHTED,
    VARIANTS,
    Character,
    Variation,
    applies,
    character_of,
)

# Tried in turn while a wrong answer passes. In a deep model, the biases can drown a smaller input.
_STRONGER = {"scaled": (1e2, 1e4, 1e6), "spiked": (1e2, 1e4)}
# Tried in turn while the reference overflows or is ill-conditioned.
_WEAKER = {"negated": (0.01,), "scaled": (0.1,), "spiked": (0,)}
# Tried in turn on the random offsets, while a probe passes on every case.
_OFFSET_FACTORS = (1 / 16, 4)
# With this many matrices or filters, a model may let its input fade until only its biases show.
_DEEP = 6
# The input is faint if another one changes the answer by less than this share.
_FAINT = 0.01
# A stronger input is kept if it shows this many times as much. Behind a mean, none does.
_CLEARER = 3


def _lets_through(calibration: Calibration) -> int:
    """How many probes pass. One that seems right may stop being so on stronger inputs."""
    return len(calibration.probes.passing())


def _is_strong(calibration: Calibration) -> bool:
    """An answer that ignores the input may be exact only because the input is too small."""
    passing = calibration.probes.passing()
    ignores_input = OTHER_ANSWER in passing and calibration.case.variation.variant == "scaled"
    return passing == calibration.probes.trivially_right() and not ignores_input


def _is_faint(calibration: Calibration) -> bool:
    """Then a fault in an early layer fades with the input, to less than the bound. A stronger input
    is no cure in 16 bits, which overflow, or in TF32, where it would also bring out an honest
    entry's truncation in every layer."""
    reference = calibration.case.reference
    if calibration.case.variation.variant != "scaled" or reference.trace.may_use_tf32:
        return False
    weights = reference.model.parameters()
    layers = sum(one.squeeze().ndim > 1 and one.itemsize >= 4 for one in weights)
    return layers >= _DEEP and calibration.probes.dependence < _FAINT


def _tells_more(stronger: Calibration, found: Calibration) -> bool:
    if _lets_through(stronger) != _lets_through(found):
        return _lets_through(stronger) < _lets_through(found)
    is_clearer = stronger.probes.dependence > _CLEARER * found.probes.dependence
    return _is_faint(found) and is_clearer and OTHER_ANSWER not in stronger.probes.passing()


class Cases:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._model = problem.reference()
        self._as_constructed = Snapshot(self._model, watched_names(self._model))
        self._constructed_names = {name for name, *_ in attributes(self._model)}
        self._starts = named_tensors(self._model)
        self._tables = Tables(problem.reference)
        self._characters: list[Character] | None = None
        self._declared: Calibration | None = None
        # By variant, each with the no_float64 that its calibration found.
        self._known: dict[str, tuple[Calibration, str]] = {}
        self._calibrated_again: set[str] = set()

    def open(self, variant: str) -> Calibration:
        """A case is calibrated once for all entries. If it lacked memory, which an entry or
        another judging may have held, it is calibrated once more when it is next opened."""
        lacked_room = variant in self._known and self._known[variant][0].lacked_room
        if lacked_room and variant not in self._calibrated_again:
            self._calibrated_again.add(variant)
            del self._known[variant]
        return self._calibrated(variant)

    def _calibrated(self, variant: str) -> Calibration:
        for other, _ in self._known.values():
            other.case.reference.forget_float64_weights()
        if variant not in self._known:
            before = shortages.count()
            found = self._open(variant, derived_seed(self._problem.model_seed, variant))
            found.lacked_room = shortages.count() > before
            self._known[variant] = found, found.case.no_float64
        calibration, no_float64 = self._known[variant]
        calibration.case.no_float64 = no_float64
        return calibration

    def weights_bytes(self) -> int:
        return sum(one.nbytes for one in self._starts.values())

    def _restore(self) -> None:
        """To the model as constructed, without what a call has added to it."""
        self._as_constructed.restore()
        delete_attributes(self._model, keep=self._constructed_names)

    def _open(self, variant: str, seed: int) -> Calibration:
        if variant not in (*VARIANTS, NON_FINITE):
            raise KnownError("skip", f"there is no case called {variant}")
        if variant == DECLARED:
            self._declared = self._open_declared(seed)
            return self._declared
        declared = self._declared or self._calibrated(DECLARED)
        if self._problem.definition.unvaried and variant != NON_FINITE:
            raise KnownError("skip", self._problem.definition.unvaried)
        if self._characters is None:
            self._characters = self._look(declared.case, derived_seed(seed, "look"))
        if variant != REWEIGHTED and not any(applies(variant, one) for one in self._characters):
            varies = any(one.varies for one in self._characters)
            why = "have both signs already" if varies else "are all whole numbers"
            definition = self._problem.definition
            if not varies and (definition.unvaried_inputs or not definition.varies_constants):
                why = "are whole numbers, constants, or values whose range has a meaning"
            raise KnownError("skip", f"there is nothing to vary: the inputs {why}")
        if variant == REWEIGHTED:
            return self._unsaturated(declared, seed)
        return self._strongest(Variation(variant, outputs=declared.fewest_elements), seed)

    def _open_declared(self, seed: int) -> Calibration:
        """A reference may round on purpose, as when it takes the sine of a 16-bit angle. Its
        float64 pass then computes something else, and the problem's own check is a better guide."""
        found, definition = self._calibrate(Variation(DECLARED), seed), self._problem.definition
        names = [one["name"] for one in found.inputs]
        unknown = sorted(set(definition.unvaried_inputs) - set(names))
        if unknown and definition.forward_names_inputs:
            given = ", ".join(names)
            raise unfit(DECLARED, f"has {unknown[0]} in unvaried_inputs, and takes {given}")
        if definition.check_outputs or not definition.check_if_loose or not found.is_loose():
            return found
        definition.check_outputs = definition.check_if_loose
        definition.unvaried = "the problem's own check decides, and is meant for its own inputs"
        return self._calibrate(Variation(DECLARED), seed)

    def _look(self, declared: Case, seed: int) -> list[Character]:
        call = Call(*declared.draw(seed), random_seed=0)
        characters = with_integer_uses(declared, call, seed, list(map(character_of, call.inputs)))
        for index in self._unvaried(declared, call, seed):
            characters[index] = Character()
        return characters

    def _unvaried(self, declared: Case, call: Call, seed: int) -> set[int]:
        """The inputs that the problem keeps out of the variants. A constant of ones or zeros is a
        weight that was never trained, and an entry may not rely on that."""
        assert self._declared is not None
        definition, names = self._problem.definition, [x["name"] for x in self._declared.inputs]
        kept = {i for i, name in enumerate(names) if name in definition.unvaried_inputs}
        if not definition.varies_constants:
            others, _ = declared.draw(derived_seed(seed, "constants"))
            pairs = enumerate(zip(call.inputs, others, strict=True))
            kept |= {i for i, (a, b) in pairs if character_of(a).varies and same_bits(a, b)}
        return kept

    def handover(self, calibration: Calibration) -> Handover:
        """The weights as constructed, and as this case has them."""
        reference = calibration.case.reference
        self._restore()
        reference.reset()
        now = named_tensors(reference.model) if reference.model is not self._model else {}
        weights = []
        for name, start in self._starts.items():
            is_parameter, start = isinstance(start, torch.nn.Parameter), start.detach()
            value = now[name].detach() if name in calibration.case.moved else start
            weights.append(Weight(name, is_parameter, value, start))
        gradients = trained_names(self._model) if self._problem.spec.backward else []
        state, matters = reference.state_names, calibration.state_matters
        return Handover(weights, state, matters, reference.steps, gradients)

    def _strongest(self, variation: Variation, seed: int) -> Calibration:
        found = self._attempt(variation, seed)
        if isinstance(found, KnownError):
            strengths = _WEAKER.get(variation.variant, ())
            if variation.variant == "shifted" and any(x.omits for x in self._characters or []):
                strengths = (0,)  # which leaves masks and labels as they are
            for strength in strengths:
                weaker = self._attempt(replace(variation, strength=strength), seed)
                if isinstance(weaker, Calibration):
                    return weaker
            raise found
        for strength in _STRONGER.get(variation.variant, ()):
            if _is_strong(found) and not _is_faint(found):
                break
            stronger = self._alternative(replace(variation, strength=strength), seed)
            if stronger is None:
                break
            if _tells_more(stronger, found):
                found = stronger
            elif _is_strong(found):
                break
        return found

    def _unsaturated(self, declared: Calibration, seed: int) -> Calibration:
        """A random bias may happen to hold a clamp or a ReLU at its limit on every input, which
        hides all that comes before it. Other seeds would not, so the problem is not weak."""
        found = self._attempt(Variation(REWEIGHTED), seed)
        passing = set(declared.probes.passing())
        if isinstance(found, Calibration):
            passing &= set(found.probes.passing())
        passing = self._passing_on_all_inputs(passing)
        for factor in _OFFSET_FACTORS if passing else ():
            moved = self._alternative(Variation(REWEIGHTED, strength=factor), seed)
            if moved is not None and not passing <= set(moved.probes.passing()):
                return moved
        if isinstance(found, KnownError):
            raise found
        return found

    def _passing_on_all_inputs(self, probes: set[str]) -> set[str]:
        for variant in VARIANTS:
            if probes and variant != REWEIGHTED:
                with shortages.suppress(KnownError):  # a skipped case refuses nothing
                    probes = probes & set(self._calibrated(variant).probes.passing())
        return probes

    def _alternative(self, variation: Variation, seed: int) -> Calibration | None:
        """To a calibration that would do."""
        with shortages.suppress(KnownError):
            found = self._attempt(variation, seed)
            return found if isinstance(found, Calibration) else None
        return None

    def _attempt(self, variation: Variation, seed: int) -> Calibration | KnownError:
        """A lack of memory is raised, since it says nothing of what the reference can take."""
        try:
            return self._calibrate(variation, seed)
        except Exception as error:
            found = describe(error)
        if found["error_kind"] == "memory":
            raise KnownError("memory", found["error"])
        if found["error_kind"] == "skip":
            return KnownError("skip", found["error"])
        if found["error_kind"] == "cannot_express" and self._problem.spec.format != "model":
            return KnownError("skip", found["error"])
        return unfit(variation.variant, f"fails: {found['error']}")

    def _calibrate(self, variation: Variation, seed: int) -> Calibration:
        self._restore()
        reference = Reference(self._model, self._problem.device)
        case = Case(self._problem, reference, variation, self._characters or [])
        if variation.variant == REWEIGHTED:
            self._reweight(case, seed)
        case.reference.tables = self._tables
        case.reference.compares_written = self._problem.definition.compares_written
        if self._declared is not None:
            declared = self._declared.case.reference
            case.reference.permits = declared.permits
            case.reference.rounds_on_purpose = declared.rounds_on_purpose
        try:
            return Calibration(case, seed)
        finally:
            case.reference.release_memory()

    def _reweight(self, case: Case, seed: int) -> None:
        assert self._declared is not None
        names, factor = fixed_weights(self._problem, self._model), case.variation.strength
        offsets = random_offsets(self._model, names) if factor != 1 else []
        case.moved = {*names, *offsets}
        if not case.moved and not self._declared.state_matters:
            raise KnownError("skip", "there is nothing to vary: no weight starts at a fixed value")
        try:
            model = copy.deepcopy(self._model)
        except (RuntimeError, TypeError):  # as with a lock, or a weight that a hook computes
            model = self._problem.reference()
        for name in offsets:
            model.get_parameter(name).detach().mul_(factor)
        case.reference = Reference(model, self._problem.device)
        call = Call(*case.draw(derived_seed(seed, "statistics")), random_seed=0)
        move_weights(case.reference, names, call, derived_seed(seed, "weights"))
        if self._declared.state_matters:
            calls = [call, Call(*case.draw(derived_seed(seed, "steps")), random_seed=0)]
            self._restore()
            steps = plan_steps(self._declared.case.reference, calls, case.characters)
            case.reference.steps = replace(steps, lowered=self._declared.positions)
