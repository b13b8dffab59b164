"""Spreads samples over Ray actors with a GPU each: grade_with_ray.py MODEL.py SAMPLE.py..."""

import sys
from pathlib import Path
from typing import Any

import ray
from ray.util import ActorPool

import kjudge


class Grader:
    def __init__(self) -> None:
        self._judge = kjudge.Judge()  # it sees only the GPU that Ray gave this actor

    def grade(self, reference: str, sample: str) -> kjudge.Result:
        return self._judge.run(reference=reference, submission=kjudge.Source(sample, "sample.py"))

    def close(self) -> None:
        self._judge.close()


ray.init()
gpus = int(ray.cluster_resources().get("GPU", 0))
actor = ray.remote(num_gpus=1 if gpus else 0)(Grader)
graders: list[Any] = [actor.remote() for _ in range(gpus or 1)]
pool = ActorPool(graders)

# The text travels, since the actors may be on other machines.
reference, *samples = (Path(name).read_text() for name in sys.argv[1:])
results = pool.map(lambda grader, sample: grader.grade.remote(reference, sample), samples)
for name, result in zip(sys.argv[2:], results, strict=True):
    print(Path(name).name, result.verdict, f"{result.speedup:.2f}x" if result.speedup else "")
ray.get([grader.close.remote() for grader in graders])
