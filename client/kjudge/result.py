"""What came of judging one submission."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    verdict: str
    speedup: float | None  # only if it was accepted and timed, on a problem that is not weak
    message: str
    weak: bool
    record: dict[str, Any] = field(repr=False)  # as `kjudge run --json` writes it

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    @property
    def warnings(self) -> list[str]:
        """The notes on its cases, such as that a bound is loose."""
        cases = self.record["results"][0]["cases"]
        return list(dict.fromkeys(note for case in cases for note in case.get("warnings", [])))

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Result":
        result = record["results"][0]
        return cls(
            verdict=result["verdict"],
            speedup=result.get("speedup"),
            message=result.get("message", ""),
            weak=result.get("weak", False),
            record=record,
        )
