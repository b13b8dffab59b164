"""The `kjudge` command of an installed package."""

import os
import sys

from .program import PACKAGED


def main() -> None:
    if not PACKAGED.exists():
        sys.exit("kjudge: this copy of the package has no program; install it with pip")
    # Entries run under this environment's Python, even where the environment is not activated.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    os.execv(PACKAGED, ["kjudge", *sys.argv[1:]])


if __name__ == "__main__":
    main()
