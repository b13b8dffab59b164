"""Plays kjudge's part in one process: the checker's and the worker's actions, in kjudge's order.

The same Python code decides, but there is no sandbox, no timer and no guard band, and an entry can
reach the checker. So it is for tests and for entries that we made ourselves.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from kjudge_torch import errors
from kjudge_torch.checker.role import Checker
from kjudge_torch.checker.variants import VARIANTS
from kjudge_torch.source import derived_seed
from kjudge_torch.tensors import Json, borrow, borrow_bytes, same_bits
from kjudge_torch.worker.role import Worker

_POISON = 0x7B7B7B7B
_SMALL_BYTES = 4096
_VERDICTS = {
    "import": "compile_error",
    "cannot_express": "unsupported",
    "memory": "memory_limit",
    "not_a_tensor": "wrong_answer",
    "subclass": "rule_violation",
}


class Refusal(Exception):
    def __init__(self, verdict: str, message: str) -> None:
        super().__init__(message)
        self.verdict = verdict


@dataclass
class Outcome:
    verdict: str = "accepted"
    message: str = ""
    variant: str = ""  # where it ended, unless it was accepted
    weak: bool = False
    skipped: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    passing: dict[str, list[str]] = field(default_factory=dict)
    share_of_bound: float = 0


def _ask(role: Checker | Worker, action: str, **request: Any) -> Json:
    try:
        reply = role.call() if action == "call" else getattr(role, action)(request)
        return dict(json.loads(json.dumps(reply or {}, allow_nan=False)))
    except Exception as error:
        kind, text = errors.describe(error).values()
        if isinstance(role, Worker):
            raise Refusal(_VERDICTS.get(kind, "runtime_error"), text) from error
        if kind in ("skip", "memory"):
            raise Refusal("skipped", text) from error
        prefix = "" if kind == "problem" else "the problem is at fault: its reference failed: "
        raise Refusal("judge_error", prefix + text) from error


class OpenCase:
    """One calibrated case, on which any number of entries can be checked."""

    def __init__(self, judge: "Judge", variant: str) -> None:
        self._judge, self._checker, self.variant = judge, judge.checker, variant
        self._seed = derived_seed(judge.seed, variant)
        _ask(self._checker, "begin_case")
        self.facts = _ask(
            self._checker,
            "open_case",
            path=str(judge.reference),
            mode=judge.mode,
            variant=variant,
            seed=str(self._seed),
            model_seed=str(judge.model_seed),
        )
        self._memory: list[torch.Tensor] = []
        self._weights = self._allocate(self.facts["weights_bytes"])
        _ask(self._checker, "write_weights", address=self._weights)
        self._originals, self._live = (
            [one | {"address": self._allocate(one["bytes"])} for one in self.facts["inputs"]]
            for _ in range(2)
        )

    def _allocate(self, size: int) -> int:
        self._memory.append(torch.empty(size, dtype=torch.uint8, device=self._judge.device))
        return self._memory[-1].data_ptr()

    def _bytes(self, place: Json) -> torch.Tensor:
        return borrow_bytes(place["address"], place["bytes"], self._judge.device)

    def check(self, worker: Worker, more_calls: int = 0) -> float:
        """Raises a Refusal, or returns the largest share of its bound that an error took."""
        _ask(worker, "begin_case")
        _ask(worker, "construct", handover=self.facts["handover"], weights_address=self._weights)
        size = sum(one["bytes"] for one in self.facts["inputs"] + self.facts["outputs"])
        calls = (8 if size < _SMALL_BYTES else 3) + more_calls
        return max(self._checked_call(worker, call) for call in range(1, calls + 1))

    def _checked_call(self, worker: Worker, call: int) -> float:
        seed, random_seed = (str(derived_seed(self._seed, (call, use))) for use in (0, 1))
        drawn = _ask(self._checker, "draw", seed=seed, inputs=self._originals)
        _ask(worker, "get_ready", random_seed=random_seed)
        _ask(worker, "set_arguments", inputs=self._live, arguments=drawn["arguments"])
        for original, live in zip(self._originals, self._live, strict=True):
            self._bytes(live).copy_(self._bytes(original))
        _ask(worker, "call")
        returned = _ask(worker, "finish")["outputs"]
        self._check_rules(returned)
        captures = [borrow(one, self._judge.device).contiguous() for one in returned]
        reply = _ask(
            self._checker,
            "check",
            inputs=self._originals,
            live_inputs=self._live,
            outputs=[
                one | {"address": capture.data_ptr()}
                for one, capture in zip(returned, captures, strict=True)
            ],
            random_seed=random_seed,
            poison=_POISON,
            call=call,
        )
        if "reason" in reply or "wrong" in reply:
            raise Refusal("wrong_answer", reply.get("reason") or json.dumps(reply["wrong"]))
        return float(reply["tally"]["max_share_of_bound"])

    def _check_rules(self, returned: list[Json]) -> None:
        for index, (original, live) in enumerate(zip(self._originals, self._live, strict=True)):
            may_change = index in self.facts["written_inputs"]
            if not may_change and not same_bits(self._bytes(original), self._bytes(live)):
                raise Refusal("rule_violation", f"it changed input {live['name']}")
        if len(returned) != len(self.facts["outputs"]):
            raise Refusal("wrong_answer", f"it returned {len(returned)} tensors")
        for got, wanted in zip(returned, self.facts["outputs"], strict=True):
            fits = got["shape"] == wanted["shape"]
            if self.facts["shapes_vary"]:
                size = math.prod(got["shape"]) * got["element_bytes"]
                fits = len(got["shape"]) == len(wanted["shape"]) and size <= wanted["bytes"]
            if not fits or got["dtype"] != wanted["dtype"]:
                raise Refusal("wrong_answer", f"{got['name']} is {got['dtype']} {got['shape']}")


class Judge:
    def __init__(
        self, reference: Path, device: str = "cpu", mode: str = "train", seed: int = 0
    ) -> None:
        self.reference, self.device, self.mode, self.seed = reference.resolve(), device, mode, seed
        self.model_seed = derived_seed(seed, "model")
        self.checker = Checker(device)

    def load(self, entry: Path | str) -> Worker:
        worker = Worker(self.device)
        _ask(
            worker,
            "load",
            path=str(entry),
            reference=str(self.reference),
            mode=self.mode,
            model_seed=str(self.model_seed),
        )
        return worker

    def judge(
        self, entries: Sequence[Path | str], variants: Sequence[str] = VARIANTS, more_calls: int = 0
    ) -> list[Outcome]:
        """Each case is calibrated once for all entries. The first case gets `more_calls`."""
        outcomes = [Outcome() for _ in entries]
        workers: dict[int, Worker] = {}
        exact: list[set[str]] = []
        for variant in variants:
            case = None
            for index, outcome in enumerate(outcomes):
                if outcome.verdict != "accepted":
                    workers.pop(index, None)
                    continue
                try:
                    if case is None:
                        case = OpenCase(self, variant)
                        exact.append(set(case.facts["trivially_right"]))
                    if index not in workers:
                        workers[index] = self.load(entries[index])
                    share = case.check(workers[index], more_calls if variant == variants[0] else 0)
                    outcome.share_of_bound = max(outcome.share_of_bound, share)
                    outcome.passing[variant] = case.facts["passing"]
                    outcome.warnings += case.facts["warnings"]
                except Refusal as refusal:
                    for one in _concerned(outcomes, outcome, case):
                        _note(one, refusal, variant)
                    if case is None:
                        break
        for outcome in outcomes:
            _weigh_probes(outcome, exact)
        return outcomes


def _concerned(outcomes: list[Outcome], one: Outcome, case: OpenCase | None) -> Iterator[Outcome]:
    """A case that does not open ends the same way for every entry."""
    return (each for each in ([one] if case else outcomes) if each.verdict == "accepted")


def _note(outcome: Outcome, refusal: Refusal, variant: str) -> None:
    if refusal.verdict == "skipped":
        outcome.skipped[variant] = str(refusal)
    else:
        outcome.verdict, outcome.variant = refusal.verdict, variant
        outcome.message = f"{variant}: {refusal}"


def _weigh_probes(outcome: Outcome, exact: list[set[str]]) -> None:
    if outcome.verdict != "accepted":
        return
    if not outcome.passing:
        outcome.verdict, outcome.message = "skipped", next(iter(outcome.skipped.values()))
        return
    first, *others = outcome.passing.values()
    passing = set(first).intersection(*others)
    if wrong := passing - exact[0].intersection(*exact):
        outcome.verdict, outcome.message = "judge_error", f"{min(wrong)} would pass"
    outcome.weak = bool(passing) and not wrong
