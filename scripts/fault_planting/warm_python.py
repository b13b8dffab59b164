"""A Python for `kjudge --python` that has PyTorch imported already.

kjudge starts two Pythons for each entry, and importing PyTorch takes far longer than judging a
small problem. So one server imports it, and the program that kjudge starts only hands its
arguments, environment and descriptors to a fork of that server. The fork is not kjudge's child, so
kjudge cannot pause it or limit its memory: this is for checking entries that we made ourselves.
"""

import contextlib
import gc
import json
import os
import runpy
import select
import signal
import socket
import socketserver
import subprocess
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

# The standard streams, and kjudge's channel where the process has one.
_CLIENT = """#!{python} -IS
import json, os, socket, sys
numbers = [one for one in (0, 1, 2, 4) if os.path.exists(f"/proc/self/fd/{{one}}")]
server = socket.socket(socket.AF_UNIX)
server.connect({address!r})
socket.send_fds(server, [b"\\n"], numbers)
server.sendall(json.dumps([numbers, sys.argv, dict(os.environ), os.getcwd()]).encode() + b"\\n")
os._exit((server.recv(1) or b"\\1")[0])
"""
_FIRST_SPARE_DESCRIPTOR = 100


def _run(received: list[int], request: bytes) -> int:
    numbers, arguments, environment, folder = json.loads(request)
    spares = [os.dup2(one, _FIRST_SPARE_DESCRIPTOR + i) for i, one in enumerate(received)]
    os.closerange(3, _FIRST_SPARE_DESCRIPTOR)
    for spare, number in zip(spares, numbers, strict=True):
        os.dup2(spare, number)
        os.close(spare)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.argv = arguments[next(i for i, one in enumerate(arguments) if one.endswith(".py")) :]
    sys.path[0] = os.path.dirname(sys.argv[0])
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        return int(bool(ending.code))
    return 0


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        _, received, _, _ = socket.recv_fds(self.request, 1, 4)
        request = self.rfile.readline()
        if (job := os.fork()) == 0:
            try:
                os._exit(_run(received, request))
            except BaseException:  # it must not return into the server's loop
                traceback.print_exc()
                os._exit(1)
        for one in received:
            os.close(one)
        while not select.select([self.request], [], [], 0.02)[0]:
            if (ended := os.waitpid(job, os.WNOHANG))[0]:
                self.request.send(bytes([ended[1] != 0]))
                return
        os.kill(job, signal.SIGKILL)  # kjudge has ended the client
        os.waitpid(job, 0)


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = request_queue_size = 1024


def _serve(folder: Path) -> None:
    import torch.utils.cpp_extension  # noqa: F401

    gc.freeze()
    sys.pycache_prefix = str(folder / "bytecode")  # so that the forks compile kjudge's modules once
    sys.dont_write_bytecode = False
    with _Server(str(folder / "socket"), _Handler) as server:
        print("ready", flush=True)
        server.serve_forever()


@contextlib.contextmanager
def warm_python(folder: Path) -> Iterator[Path]:
    """The program to name with --python. Each fork computes on one thread."""
    client = folder / "python"
    client.write_text(_CLIENT.format(python=sys.executable, address=str(folder / "socket")))
    client.chmod(0o700)
    command = [sys.executable, "-u", "-X", "utf8", __file__, str(folder)]
    settings = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    settings["PYTORCH_NVML_BASED_CUDA_CHECK"] = (
        "1"  # a fork cannot use a GPU that was opened before
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=settings) as server:
        try:
            assert server.stdout is not None
            if not server.stdout.readline():
                raise RuntimeError(f"{sys.executable} cannot import PyTorch")
            yield client
        finally:
            server.terminate()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
