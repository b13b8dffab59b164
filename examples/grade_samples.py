"""Grades generated samples for one problem: grade_samples.py MODEL.py SAMPLE.py..."""

import sys
from pathlib import Path

import kjudge

reference, *samples = map(Path, sys.argv[1:])
with kjudge.Judge() as judge:
    futures = [judge.submit(reference=reference, submission=sample) for sample in samples]
    for sample, future in zip(samples, futures, strict=True):
        result = future.result()
        print(sample.name, result.verdict, f"{result.speedup:.2f}x" if result.speedup else "")
