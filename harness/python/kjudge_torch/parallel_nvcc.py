"""parallel_nvcc.py NVCC ARGUMENT... compiles a file with nvcc's own steps, two at a time.

nvcc parses a source for the host and then again for the device, which with PyTorch's headers is
most of its time. Neither pass needs the other, but for a module id that one writes for both. Here
each writes its own, and the two must agree. If they do not, or the steps are not the familiar ones,
nvcc itself runs. It is a program of its own, so that starting it does not import PyTorch.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_VARIABLE = re.compile(r"(\w+)=(.*)")
_LISTS_DEPENDENCIES = "-- Filter Dependencies -- > "  # a step that nvcc does by itself
_READS_ID = re.compile(r'--module_id_file_name "[^"]*"')
_WRITES_ID = "--gen_module_id_file"


def _plan(command: list[str], folder: Path) -> tuple[list[str], dict[str, str]]:
    """The steps, which keep their files in `folder`, and their environment."""
    environment = os.environ | {"TMPDIR": str(folder)}
    dry_run = subprocess.run([*command, "--dryrun"], env=environment, capture_output=True)
    steps = []
    for line in re.findall(r"^#\$ (.*)", os.fsdecode(dry_run.stderr), re.MULTILINE):
        if variable := _VARIABLE.fullmatch(line):
            environment[variable[1]] = variable[2]
        elif not line.startswith("rm "):
            steps.append(line)
    return steps, environment


def _compile(command: list[str], folder: Path) -> bool:
    """False if it is left to nvcc. Raises CalledProcessError."""
    steps, environment = _plan(command, folder)
    listings = [one for one in steps if one.startswith(_LISTS_DEPENDENCIES)]
    host = [one for one in steps if ".cpp4.ii" in one]
    if len(host) != 2 or _WRITES_ID not in host[1] or " -c " not in steps[-1]:
        return False
    own_id = f'{_WRITES_ID} --module_id_file_name "$TMPDIR/device.module_id"'
    device = [_READS_ID.sub(own_id, one) for one in steps[:-1] if one not in host + listings]

    def run(chain: list[str]) -> None:
        for step in chain:
            lists = f' -MD -MT object -MF "$TMPDIR/{steps.index(step)}.d"' if " -E " in step else ""
            subprocess.run(step + lists, shell=True, env=environment, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, [host, device]))
    if len({path.read_bytes() for path in folder.glob("*.module_id")}) != 1:
        return False
    run(steps[-1:])
    for listing in listings:
        read = b"".join(path.read_bytes() for path in folder.glob("*.d"))
        Path(listing.removeprefix(_LISTS_DEPENDENCIES)).write_bytes(read)
    return True


def main(command: list[str]) -> int:
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        try:
            return 0 if _compile(command, Path(folder)) else subprocess.call(command)
        except subprocess.CalledProcessError as error:
            return error.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
