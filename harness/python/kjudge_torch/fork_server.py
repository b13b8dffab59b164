"""Forks a fresh process for each job, from one that has imported PyTorch and opened no GPU.

harness/process/fork_server.cpp is the other end. Each job takes three forks: the first process
enters the sandbox, the second becomes the keeper, and the third does the job.
"""

import ctypes
import fcntl
import os
import signal
import socket
import sys
import tempfile
import traceback

from . import library

_LIFELINE = 3
_PR_SET_PDEATHSIG = 1


def _receive_descriptor(connection: socket.socket) -> int | None:
    _, descriptors, _, _ = socket.recv_fds(connection, 1, 1)
    return descriptors[0] if descriptors else None


def _out_of_the_way(descriptor: int | None) -> int:
    """Above the numbers that the job's descriptors move to."""
    assert descriptor is not None
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, library.CHANNEL + 1)
    os.close(descriptor)
    return moved


def _become_job(descriptor: int) -> list[str]:
    """Returns the job's arguments, and only in the process that is to do it."""
    with socket.socket(fileno=_out_of_the_way(descriptor)) as request:
        lifeline, channel, prints = (
            _out_of_the_way(_receive_descriptor(request)) for _ in range(3)
        )
        with request.makefile("rb") as stream:
            host, folder, keeper, count, *words = os.fsdecode(stream.read()).split("\0")[:-1]
        if int(host) and library.worker.kjudge_enter_sandbox(int(host)) != 0:
            os._exit(1)
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        if number := os.fork():
            request.sendall(b"%d" % number)
            os._exit(0)
    for source, target in (
        (prints, 1),
        (prints, 2),
        (lifeline, _LIFELINE),
        (channel, library.CHANNEL),
    ):
        os.dup2(source, target)
    os.closerange(library.CHANNEL + 1, os.sysconf("SC_OPEN_MAX"))
    os.environ.clear()
    for word in words[int(count) :]:
        name, _, value = word.partition("=")
        os.environ[name] = value
    os.setsid()
    if job := os.fork():
        os.execv(keeper, [keeper, "--adopt", str(job)])
    os.dup2(0, _LIFELINE, inheritable=False)  # closes it, and keeps the number from other use
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    tempfile.tempdir = None
    return words[: int(count)]


def next_job() -> list[str]:
    """Serves until the channel closes. Returns in each fork, with the arguments of its job."""
    channel = socket.socket(fileno=library.CHANNEL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while (descriptor := _receive_descriptor(channel)) is not None:
        if os.fork():
            os.close(descriptor)
            continue
        try:
            channel.detach()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return _become_job(descriptor)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    sys.exit(0)
