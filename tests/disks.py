"""Making writes fail as they do for users."""

import ctypes
import os
import resource
from contextlib import contextmanager


@contextmanager
def full_disk(_=None, room=2000):
    """Real writes fail part of the way through, in native code too."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def read_only(folder):
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        with _bound_by_permissions():
            yield
    finally:
        for path in paths:
            path.chmod(0o755)


@contextmanager
def _bound_by_permissions():
    """Root is not, until it puts CAP_DAC_OVERRIDE aside."""
    if os.geteuid():
        yield
        return
    libc, header, sets = (
        ctypes.CDLL(None),
        (ctypes.c_uint32 * 2)(0x20080522),
        (ctypes.c_uint32 * 6)(),
    )
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], sets[0] & ~0b10
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)
