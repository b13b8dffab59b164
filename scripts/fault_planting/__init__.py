"""The parts of plant_faults.py."""

import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(_ROOT / "client"), str(_ROOT / "harness" / "python")]
