"""Region markers for Rafter. They do nothing in a script that runs without it.

    with rafter.region("solve"):
        ...

`region` is a decorator too. rafter.h says how a marker works.
"""

import contextlib
import ctypes
from typing import Iterator

_marker = ctypes.PyDLL(None).swab
_marker.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_ssize_t]
_marker.restype = None


def begin(name: str) -> None:
    _marker(name.encode(), None, -7001)


def end(name: str) -> None:
    _marker(name.encode(), None, -7002)


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    begin(name)
    try:
        yield
    finally:
        end(name)
