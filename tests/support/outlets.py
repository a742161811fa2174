"""Places for a log to go that are full."""

import os
import socket

import pytest


def channel(kind):
    """The reading and the writing end of a socket or a pipe."""
    return [end.detach() for end in socket.socketpair()] if kind == "socket" else os.pipe()


def fill(fd):
    """Fills a pipe or socket with blank lines, and leaves its flags as they were."""
    os.set_blocking(fd, False)
    with pytest.raises(BlockingIOError):
        for _ in range(100000):
            os.write(fd, b"\n" * 512)
    os.set_blocking(fd, True)
