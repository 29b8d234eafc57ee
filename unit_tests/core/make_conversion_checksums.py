"""Prints conversion_checksums.txt: what ml_dtypes and NumPy make of every float32.

Needs the Python packages numpy and ml_dtypes, and a few minutes:
    python3 unit_tests/core/make_conversion_checksums.py > data/conversion_checksums.txt
"""

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

BLOCK = 1 << 24
PIECE = 1 << 16
FORMATS = (np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, np.int8)
# dptab saturates the 8-bit formats, where a plain cast gives NaN or wraps around.
LIMITS = {ml_dtypes.float8_e4m3fn: 448, np.int8: 127}

Words = NDArray[np.uint32]


def weights_of(inputs: Words) -> Words:
    """Odd, so that any one wrong result shows, and scrambled, so that a wrong range does too."""
    mixed = inputs * np.uint32(2654435761)
    mixed = (mixed ^ (mixed >> np.uint32(15))) * np.uint32(2246822519)
    return (mixed ^ (mixed >> np.uint32(13))) | np.uint32(1)


def unsigned(dtype: type) -> np.dtype:
    return np.dtype(f"u{np.dtype(dtype).itemsize}")


def narrowed(bits: Words, dtype: type) -> Words:
    """The codes, with all ones for any NaN."""
    values = bits.view(np.float32)
    if dtype in LIMITS:
        values = np.clip(values, -LIMITS[dtype], LIMITS[dtype])
    if dtype is np.int8:
        return np.rint(np.where(np.isnan(values), 0, values)).astype(dtype).view("u1").astype("u4")
    codes = values.astype(dtype).view(unsigned(dtype)).astype(np.uint32)
    return np.where(np.isnan(values), np.uint32(0xFFFFFFFF), codes)


def block_checksums(block: int) -> Words:
    totals = np.zeros(len(FORMATS), np.uint32)
    for begin in range(block * BLOCK, (block + 1) * BLOCK, PIECE):
        bits = np.arange(PIECE, dtype=np.uint32) + np.uint32(begin)
        weights = weights_of(bits)
        for column, dtype in enumerate(FORMATS):
            # NumPy's own formats are slow where they overflow or underflow. Rounding is monotonic,
            # so a piece whose ends agree has one code throughout.
            ends = narrowed(bits[[0, -1]], dtype) if dtype in (np.float16, np.int8) else None
            codes = ends[0] if ends is not None and ends[0] == ends[1] else narrowed(bits, dtype)
            totals[column] += (codes * weights).sum(dtype=np.uint32)
    return totals


def widening_checksum(dtype: type) -> int:
    codes = np.arange(256 ** np.dtype(dtype).itemsize, dtype=np.uint32)
    values = codes.astype(unsigned(dtype)).view(dtype).astype(np.float32)
    bits = np.where(np.isnan(values), np.uint32(0xFFFFFFFF), values.view(np.uint32))
    # A product keeps few bits of a float whose low bits are zero, so the halves are mixed first.
    return int(((bits ^ (bits >> np.uint32(16))) * weights_of(codes)).sum(dtype=np.uint32))


def main() -> None:
    print(f"# Version 1, by ml_dtypes {ml_dtypes.__version__} and NumPy {np.__version__}.", end=" ")
    print("Columns: f16, bf16, E4M3FN, int8.", end=" ")
    print("Rows: widening every code, then narrowing each 2^24 floats.")
    with np.errstate(all="ignore"):
        print(*(widening_checksum(dtype) for dtype in FORMATS))
        for block in range(2**32 // BLOCK):
            print(*block_checksums(block), flush=True)


if __name__ == "__main__":
    main()
