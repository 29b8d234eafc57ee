"""The C API of dptab/c_api/dptab.h, as ctypes sees it."""

import ctypes
import functools
import inspect
import os
import warnings
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

PRECISIONS = {"double": 0, "f64": 0, "mixed": 1, "exact": 2}
BAD_FRAMES = -5
ERROR_LENGTH = 256


class DptabWarning(UserWarning):
    """The results stand, but deserve a look: for instance, atoms had more neighbours than sel."""


class OutOfMemory(MemoryError):
    """The input may be valid, but this machine or GPU has no room for it."""


class DeviceError(RuntimeError):
    """The GPU or its driver has failed, or there is none."""


_WARNING = 1
_ERRORS = {-1: ValueError, -2: OutOfMemory, -4: DeviceError}


class Options(ctypes.Structure):
    _fields_ = [
        ("precision", c_int),
        ("tolerance", c_double),
        *((name, c_char_p) for name in ("space", "type_map", "head", "contents")),
        ("size", c_int64),
    ]


class Inputs(ctypes.Structure):
    _fields_ = [(name, c_void_p) for name in ("positions", "fparam", "aparam")]


class Outputs(ctypes.Structure):
    _fields_ = [
        (name, c_void_p) for name in ("energy", "forces", "virial", "atom_energy", "atom_virial")
    ]


class BatchInputs(ctypes.Structure):
    _fields_ = [
        ("frames", c_int64),
        *((name, c_void_p) for name in ("first_atom", "types", "positions", "cells", "periodic")),
        *((name, c_void_p) for name in ("fparam", "aparam")),
    ]


class BatchOutputs(ctypes.Structure):
    _fields_ = [
        *Outputs._fields_,
        *((name, c_void_p) for name in ("tensor", "atom_tensor", "truncated_atoms", "errors")),
    ]


@functools.cache
def library() -> ctypes.CDLL:
    path = os.environ.get("DPTAB_LIBRARY") or Path(__file__).parent / "lib/libdptab_c.so"
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(f"{error}; install dptab with pip, or set DPTAB_LIBRARY") from error

    def declare(name: str, result: type | None, *arguments: type) -> None:
        function = getattr(loaded, f"dptab_{name}")
        function.restype, function.argtypes = result, arguments

    declare("version", c_char_p)
    declare("message", c_char_p)
    declare("read_file", c_int, c_char_p, POINTER(c_void_p), POINTER(c_int64))
    declare("free_file", None, c_void_p)
    declare("open_with", c_int, c_char_p, POINTER(Options), POINTER(c_void_p))
    declare("close", None, c_void_p)
    declare("type_name", c_char_p, c_void_p, c_int)
    declare("cutoff", c_double, c_void_p)
    for name in ("type_count", "fparam_count", "aparam_count", "property"):
        declare(name, c_int, c_void_p)
    for name in ("has_default_fparam", "has_type_names", "descriptor_columns"):
        declare(name, c_int, c_void_p)
    declare("type_is_fitted", c_int, c_void_p, c_int)
    declare("batch_atoms", c_int64, c_void_p)
    frame = (c_int64, c_void_p, c_void_p, c_void_p)
    declare("evaluate", c_int, c_void_p, *frame, POINTER(Inputs), POINTER(Outputs))
    for name in ("evaluate_batch", "evaluate_committee"):
        declare(name, c_int, c_void_p, POINTER(BatchInputs), POINTER(BatchOutputs))
    declare("describe_batch", c_int, c_void_p, POINTER(BatchInputs), c_void_p, c_void_p)
    declare("open_committee", c_int, POINTER(c_void_p), c_int, POINTER(c_void_p))
    declare("close_committee", None, c_void_p)
    return loaded


def last_message() -> str:
    message: bytes = library().dptab_message()
    return message.decode(errors="replace")


def check(code: int) -> None:
    if code == 0:
        return
    if code != _WARNING:
        raise _ERRORS.get(code, RuntimeError)(last_message())
    for line in last_message().splitlines():
        warn(line)


def warn(message: str) -> None:
    """Attributes the warning to the nearest caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").split(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DptabWarning, stacklevel=level)


def c_text(name: str, text: str | None) -> bytes | None:
    if text is None:
        return None
    # C would read only as far as the first.
    if "\0" in text:
        raise ValueError(f"{name} holds a null character")
    return os.fsencode(text)


def read_file(path: str) -> bytes:
    """A model's bytes, within the library's limits on size."""
    contents, size = c_void_p(), c_int64()
    check(library().dptab_read_file(c_text("path", path), contents, size))
    try:
        return ctypes.string_at(contents, size.value)
    finally:
        library().dptab_free_file(contents)
