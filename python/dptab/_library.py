"""The C API of dptab/c_api/dptab.h, as ctypes sees it."""

import ctypes
import functools
import os
import warnings
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

PRECISIONS = {"double": 0, "mixed": 1, "exact": 2}
_WARNING = 1
_ERRORS = {-1: ValueError, -2: MemoryError}


class DptabWarning(UserWarning):
    """The results stand, but deserve a look: for instance, atoms had more neighbours than sel."""


class Inputs(ctypes.Structure):
    _fields_ = [(name, c_void_p) for name in ("positions", "fparam", "aparam")]


class Outputs(ctypes.Structure):
    _fields_ = [
        (name, c_void_p) for name in ("energy", "forces", "virial", "atom_energy", "atom_virial")
    ]


@functools.cache
def library() -> ctypes.CDLL:
    path = os.environ.get("DPTAB_LIBRARY") or Path(__file__).with_name("libdptab_c.so")
    # Another module's Kokkos may be of another version, and its symbols would replace ours.
    has_kokkos = hasattr(ctypes.CDLL(None), "_ZN6Kokkos8finalizeEv")
    try:
        loaded = ctypes.CDLL(str(path), os.RTLD_DEEPBIND if has_kokkos else os.RTLD_LOCAL)
    except OSError as error:
        raise ImportError(f"{error}; install dptab with pip, or set DPTAB_LIBRARY") from error

    def declare(name: str, result: type | None, *arguments: type) -> None:
        function = getattr(loaded, f"dptab_{name}")
        function.restype, function.argtypes = result, arguments

    declare("message", c_char_p)
    declare("open", c_int, c_char_p, c_int, c_double, c_char_p, POINTER(c_void_p))
    declare("close", None, c_void_p)
    declare("type_name", c_char_p, c_void_p, c_int)
    declare("cutoff", c_double, c_void_p)
    for name in ("type_count", "fparam_count", "aparam_count"):
        declare(name, c_int, c_void_p)
    frame = (c_int64, c_void_p, c_void_p, c_void_p)
    declare("evaluate", c_int, c_void_p, *frame, POINTER(Inputs), POINTER(Outputs))
    return loaded


def check(code: int) -> None:
    if code == 0:
        return
    message = library().dptab_message().decode(errors="replace")
    if code != _WARNING:
        raise _ERRORS.get(code, RuntimeError)(message)
    warnings.warn(message, DptabWarning, stacklevel=3)
