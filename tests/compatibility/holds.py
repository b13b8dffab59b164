"""holds.py OLD NEW [--values]: fails unless the JSON in NEW has every field that OLD has."""

import json
import math
import sys
from pathlib import Path


def differences(old, new, place, values):
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{place}.{key}", values)
            else:
                yield f"{place}.{key} is missing"
    elif isinstance(old, list) and isinstance(new, list):
        if values and len(old) != len(new):
            yield f"{place} has {len(new)} items, not {len(old)}"
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from differences(*pair, f"{place}[{index}]", values)
    elif isinstance(old, (int, float)) and isinstance(new, (int, float)):
        if values and not math.isclose(old, new, rel_tol=1e-9):
            yield f"{place} is {new}, not {old}"
    elif type(old) is not type(new) or (values and old != new):
        yield f"{place} is {new!r}, not like {old!r}"


records = [json.loads(Path(path).read_text()) for path in sys.argv[1:3]]
sys.exit("\n".join(differences(*records, "record", "--values" in sys.argv)) or None)
