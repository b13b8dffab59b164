#!/usr/bin/env python3
"""Judges each problem's reference against itself, which must pass, and zeros, which must not.

    scripts/check_platforms.py --program build/kjudge --sample 40 PROBLEM...

A problem is whatever `kjudge run` takes, on any platform. Each is checked on two cases: the first
whose inputs are varied, which is usually small, and a middling one. If those let a trivial answer
through, their variants are added, and then all cases.
A line of JSON is printed for each problem, and then a summary with the causes of the rest.
The exit status is 1 if fewer than 95% of those that this machine can run are judged rightly.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "client"))

import kjudge

Json = dict[str, Any]

LEAST_SHARE = 0.95
# It does not load, so its record lists the problem's cases and none of them is run.
UNLOADABLE = "raise ImportError\n\n"
# A long sum barely changes between draws, and zeros are the right answer to some cases. The judge
# knows when the cases that it was given have such a gap, and an ordinary run has more of them.
TOO_FEW_CASES = (
    "itself: judge_error: the judge cannot tell right from wrong",
    "zeros: accepted: the problem is weak",
)
# From the verdicts on the reference and on zeros. Any other pair is a miss.
OUTCOMES = {("accepted", "wrong_answer"): "right", ("skipped", None): "skipped"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("problems", nargs="+", type=Path, metavar="PROBLEM")
    parser.add_argument("--program", help="kjudge itself, if it is not on PATH")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--sample", type=int, metavar="N", help="only so many, chosen by --seed")
    parser.add_argument("--seed", type=int, default=0, help="of the sample and of the inputs")
    parser.add_argument("--smallest", action="store_true", help="leave out the middling case")
    parser.add_argument("--variants", action="store_true", help="add the variants of the inputs")
    parser.add_argument("--jobs", type=int, default=4, help="problems at work at once")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for a case")
    parser.add_argument("--budget", type=float, metavar="S", help="start no problem after so long")
    parser.add_argument("--env", action="append", default=[], help="as for kjudge run")
    parser.add_argument("--no-sandbox", action="store_true")
    return parser.parse_args()


def case_ids(judge: kjudge.Judge, problem: Path) -> list[str]:
    ran = judge.run(problem, submission=UNLOADABLE, timed=False, fail_fast=True, suite="full")
    result = ran.record["results"][0]
    return [*(case["id"] for case in result["cases"]), *result.get("not_run", [])]


def choices_of_cases(ids: list[str], options: argparse.Namespace) -> list[list[str]]:
    """From the fewest cases to all. Most formats vary the inputs of a small workload first, and
    then of a middling one."""
    variants = {one: [other for other in ids if other.startswith(one + ":")] for one in ids}
    derived = {other for others in variants.values() for other in others}
    workloads = [one for one in ids if one not in derived]
    varied = [one for one in workloads if variants[one]] or workloads[:1]
    others = varied if len(varied) > 1 else workloads
    chosen = dict.fromkeys(
        varied[:1] if options.smallest else [varied[0], others[len(others) // 2]]
    )
    with_variants = [*chosen, *(other for one in chosen for other in variants[one])]
    choices = [with_variants, ids] if options.variants else [[*chosen], with_variants, ids]
    return list({len(one): one for one in choices}.values())


def summary_of(ran: kjudge.Result) -> Json:
    result = ran.record["results"][0]
    skipped = [case for case in result["cases"] if case["verdict"] == "skipped"]
    return {
        "verdict": ran.verdict,
        "message": ran.message,
        "platform_passes": (result.get("platform") or {}).get("passes"),
        "skipped": {case["id"]: case["message"] for case in skipped},
        "warnings": ran.warnings,
    }


def check_cases(
    judge: kjudge.Judge, problem: Path, cases: list[str], options: argparse.Namespace
) -> Json:
    flags: Json = {"case": cases, "seed": options.seed, "timeout": options.timeout}
    itself = judge.run(problem, submission="torch:eager", timed=False, fail_fast=True, **flags)
    line = {"cases": cases, "name": itself.record["results"][0]["task"]}
    line["itself"] = summary_of(itself)
    last, zeros = itself, None
    if itself.accepted:
        last = judge.run(problem, submission="torch:zeros", timed=False, fail_fast=True, **flags)
        line["zeros"], zeros = summary_of(last), last.verdict
    line["outcome"] = OUTCOMES.get((itself.verdict, zeros), "missed")
    if line["outcome"] != "right":
        line["cause"] = f"{'zeros' if zeros else 'itself'}: {last.verdict}: {last.message}"
    return line


def check(judge: kjudge.Judge, problem: Path, options: argparse.Namespace) -> Json:
    started = time.monotonic()
    line: Json = {"problem": str(problem)}
    try:
        for cases in choices_of_cases(case_ids(judge, problem), options):
            line = {"problem": str(problem)} | check_cases(judge, problem, cases, options)
            if not line.get("cause", "").startswith(TOO_FEW_CASES):
                break
    except (kjudge.UsageError, kjudge.MachineError) as error:
        line |= {"outcome": "missed", "cause": f"{type(error).__name__}: {error}"}
    return line | {"seconds": round(time.monotonic() - started, 1)}


def main() -> int:
    options = parse_arguments()
    problems = sorted(options.problems)
    if options.sample is not None and options.sample < len(problems):
        problems = sorted(random.Random(options.seed).sample(problems, options.sample))
    started, lines = time.monotonic(), []

    def within_budget(problem: Path) -> Json:
        if options.budget is not None and time.monotonic() - started > options.budget:
            return {"problem": str(problem), "outcome": "not run", "cause": "--budget was spent"}
        return check(judge, problem, options)

    settings: Json = {"sandbox": not options.no_sandbox, "env": options.env, "jobs": options.jobs}
    with (
        kjudge.Judge(options.program, options.device, **settings) as judge,
        ThreadPoolExecutor(options.jobs) as pool,
    ):
        for done in as_completed([pool.submit(within_budget, one) for one in problems]):
            lines.append(done.result())
            print(json.dumps(lines[-1]), flush=True)

    for line in sorted(lines, key=lambda one: (one["outcome"], one["problem"])):
        if line["outcome"] in ("missed", "skipped"):
            cause = " ".join(line["cause"].split())[:300]
            print(f"{line['outcome']}: {line['problem']}: {cause}", file=sys.stderr)
    counts = Counter(line["outcome"] for line in lines)
    judged = counts["right"] + counts["missed"]
    print(
        f"{counts['right']} of {judged} judged rightly; {counts['skipped']} skipped, "
        f"{counts['not run']} not run",
        file=sys.stderr,
    )
    return 0 if judged and counts["right"] >= LEAST_SHARE * judged else 1


if __name__ == "__main__":
    sys.exit(main())
