"""What came of judging one submission."""

import math
from dataclasses import dataclass, field, replace
from typing import Any


def _time_us(case: dict[str, Any], rank_by: str) -> float:
    """Times order a sweep, since each speedup also has the noise of its own baseline's time."""
    return float(case.get("wall_us" if rank_by == "wall" else "time_us", 1))


def _log_time(record: dict[str, Any], rank_by: str) -> float:
    return sum(math.log(_time_us(case, rank_by)) for case in record["results"][0]["cases"])


@dataclass(frozen=True)
class Result:
    verdict: str
    speedup: float | None  # only if it was accepted and timed, on a problem that is not weak
    message: str
    weak: bool
    record: dict[str, Any] = field(repr=False)  # as `kjudge run --json` writes it
    # Of a sweep: every combination, the best first. The result itself is then that best one.
    combinations: tuple["Result", ...] = field(default=(), repr=False)
    _rank_by: str = field(default="", repr=False)

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    @property
    def macros(self) -> dict[str, str]:
        """Its combination in a sweep."""
        return dict(self.record["results"][0]["submission"].get("macros", {}))

    @property
    def warnings(self) -> list[str]:
        """The notes on its cases, such as that a bound is loose."""
        cases = self.record["results"][0]["cases"]
        return list(dict.fromkeys(note for case in cases for note in case.get("warnings", [])))

    def best_per_case(self) -> dict[str, "Result"]:
        """By the id of each timed case, the accepted combination with the shortest time on it."""
        timed = [
            (case["id"], _time_us(case, self._rank_by), one)
            for one in self.combinations
            for case in one.record["results"][0]["cases"]
            if one.accepted and "speedup" in case
        ]
        return {name: one for name, _, one in sorted(timed, key=lambda row: -row[1])}

    @classmethod
    def of(cls, record: dict[str, Any], rank_by: str = "") -> "Result":
        if "macros" not in record["results"][0]["submission"]:
            return cls._of_first(record)
        each = [cls._of_first(record | {"results": [one]}) for one in record["results"]]
        each.sort(key=lambda one: (not one.accepted, _log_time(one.record, rank_by)))
        return replace(each[0], combinations=tuple(each), _rank_by=rank_by)

    @classmethod
    def _of_first(cls, record: dict[str, Any]) -> "Result":
        result = record["results"][0]
        return cls(
            verdict=result["verdict"],
            speedup=result.get("speedup"),
            message=result.get("message", ""),
            weak=result.get("weak", False),
            record=record,
        )
