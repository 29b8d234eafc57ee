#!/usr/bin/env python3
"""Summarises the remarks of hipcc -Rpass-analysis=kernel-resource-usage in a build log.

Prints a row per dptab kernel with the worst figures of its instantiations, and exits with 1 if one
spills vector registers or holds more than 64 KiB of static LDS.
"""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable

REMARK = re.compile(r"remark:\s+([A-Za-z][^:]*): (\S+) \[-Rpass-analysis=kernel-resource-usage\]")
MAX_LDS_BYTES = 64 * 1024
COLUMNS = {
    "VGPRs": "VGPRs",
    "AGPRs": "AGPRs",
    "SGPRs": "SGPRs",
    "VGPR spills": "VGPRs Spill",
    "SGPR spills": "SGPRs Spill",
    "private B": "ScratchSize [bytes/lane]",
    "static LDS B": "LDS Size [bytes/block]",
    "waves/SIMD": "Occupancy [waves/SIMD]",
}

Usage = dict[str, int]


def parse(lines: Iterable[str]) -> dict[str, Usage]:
    """Maps each mangled kernel name to its figures."""
    kernels: dict[str, Usage] = {}
    usage: Usage = {}
    for line in lines:
        if match := REMARK.search(line):
            if match[1] == "Function Name":
                usage = kernels.setdefault(match[2], {})
            elif match[2].isdigit():
                usage[match[1].removeprefix("Total")] = int(match[2])
    return kernels


def demangle(names: Iterable[str]) -> list[str]:
    return subprocess.run(
        ["c++filt", "--no-recurse-limit"],
        input="\n".join(names),
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()


def functor_of(kernel: str) -> str | None:
    """The team functor that a Kokkos kernel wraps, without namespaces."""
    _, found, rest = kernel.partition("OnGpuTeam<")
    if not found:
        return None
    depth = 1
    for end, letter in enumerate(rest):
        depth += (letter == "<") - (letter == ">")
        if depth == 0:
            return re.sub(r"(\w+|\(anonymous namespace\))::| (?=>)", "", rest[:end]).strip()
    return None


def worst(usages: list[Usage], figure: str) -> int:
    values = [usage.get(figure, 0) for usage in usages]
    return min(values) if figure == COLUMNS["waves/SIMD"] else max(values)


def is_faulty(usage: Usage) -> bool:
    spills = usage.get(COLUMNS["VGPR spills"], 0)
    return spills > 0 or usage.get(COLUMNS["static LDS B"], 0) > MAX_LDS_BYTES


def print_table(groups: dict[str, list[Usage]]) -> None:
    width = max(map(len, groups))
    print(f"{'kernel':{width}}  count", *COLUMNS, sep="  ")
    for name, usages in sorted(groups.items()):
        cells = (f"{worst(usages, figure):{len(title)}}" for title, figure in COLUMNS.items())
        print(f"{name:{width}}  {len(usages):5}", *cells, sep="  ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=argparse.FileType(errors="replace"), help="a file, or -")
    parser.add_argument("--each", action="store_true", help="a row per instantiation")
    arguments = parser.parse_args()

    kernels = parse(arguments.log)
    groups: dict[str, list[Usage]] = defaultdict(list)
    faulty: dict[str, list[Usage]] = defaultdict(list)
    for name, usage in zip(demangle(kernels), kernels.values(), strict=True):
        if functor := functor_of(name):
            groups[functor if arguments.each else functor.partition("<")[0]].append(usage)
            if is_faulty(usage):
                faulty[functor].append(usage)
    if not groups:
        sys.exit("the log has no resource remarks for a dptab kernel; was the build a clean one?")
    print_table(groups)
    if faulty:
        print("\nThese spill or exceed the LDS:")
        print_table(faulty)
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
