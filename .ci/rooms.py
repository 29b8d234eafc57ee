#!/usr/bin/env python3
"""usage: rooms.py [ROOT]

Checks which folder of src/ and include/dptab/ includes which, and where back-end macros stand.
docs/architecture.md gives the reasons.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from posixpath import normpath

# Lowest first. A room includes its own files and those of lower levels, but not of its own level.
LEVELS = [
    ["util"],
    ["core"],
    ["checker", "table"],
    ["tuning"],
    ["blocks"],
    ["descriptor"],
    ["reference"],
    ["potential/model"],
    ["potential/neighbours"],
    ["potential/dense"],
    ["potential/tables"],
    ["potential/descriptors"],
    ["potential/descriptors/KIND"],
    ["potential/descriptors/kinds.hpp"],
    ["potential/pair_table", "potential/tensors"],
    ["potential/step"],
    ["potential"],
    ["io"],
    ["io/hdf5"],
    ["io/cases"],
    ["io/frames", "io/models"],
    ["front ends"],
]
LEVEL_OF = {room: level for level, rooms in enumerate(LEVELS) for room in rooms}
KIND = LEVEL_OF["potential/descriptors/KIND"]
FACTORY = "potential/descriptors/kinds.hpp"
# Files whose folder does not tell their room.
ROOM_OF = {"dptab/core/error.hpp": "util", FACTORY: FACTORY}
# The tests compile the kernels a second time, for the checker.
EXCEPTIONS = {("core/instantiate.hpp", "dptab/checker/space.hpp")}
ROOMS_WITH_BACK_ENDS = ("core", "checker", "potential/dense")

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
COMMENT = re.compile(r"//.*")
BACK_END = re.compile(
    r"\b(KOKKOS_(ENABLE|ARCH|IF_ON)_\w+|KOKKOSKERNELS_ENABLE_\w+|__(CUDA|HIP)\w+|CUDART_VERSION"
    r"|DPTAB_HAS_(GPU|DEPENDENT_LAUNCH))\b"
)


def room_of(name: str) -> str:
    """`name` is a file as an #include spells it."""
    if name in ROOM_OF:
        return ROOM_OF[name]
    *folders, _ = name.removeprefix("dptab/").split("/")
    if not folders or folders[0] not in LEVEL_OF:
        return "front ends"
    if folders[0] not in ("potential", "io"):
        return folders[0]
    if name.startswith("dptab/potential/"):
        # Public headers only declare, so that every room of the evaluator may use them.
        return "potential/model"
    return "/".join(folders[: 3 if folders[1:2] == ["descriptors"] else 2])


def level_of(room: str) -> int | None:
    return LEVEL_OF.get(room, KIND if room.startswith("potential/descriptors/") else None)


class Tree:
    def __init__(self, root: Path) -> None:
        self.paths = {
            path.relative_to(top).as_posix(): path
            for top in (root / "include", root / "src")
            for path in sorted(top.rglob("*"))
            if path.suffix in (".c", ".h", ".cpp", ".hpp")
        }

    def includes(self, name: str) -> list[str]:
        """What `name` includes, with a header beside it named by its whole path."""
        found = INCLUDE.findall(self.paths[name].read_text())
        beside = (normpath(f"{name}/../{header}") for header in found)
        return [
            near if near in self.paths else far for near, far in zip(beside, found, strict=True)
        ]

    def faults(self, name: str) -> Iterator[str]:
        room = room_of(name)
        level = level_of(room)
        if level is None:
            yield f"the room {room} has no level in .ci/rooms.py"
            return
        for header in self.includes(name):
            if room == "util" and header.startswith("Kokkos"):
                yield f"includes {header}, but util is free of Kokkos"
            if header not in self.paths or (name, header) in EXCEPTIONS:
                continue
            other = room_of(header)
            other_level = level_of(other)
            if other == room or other_level is None:
                continue
            if other_level == KIND and name != FACTORY:
                yield f"includes {header}, but only {FACTORY} may include a kind of descriptor"
            elif other_level >= level:
                yield f"includes {header}, but {other} is not below {room}"
        if room not in ROOMS_WITH_BACK_ENDS:
            code = COMMENT.sub("", self.paths[name].read_text())
            for macro in sorted({match[0] for match in BACK_END.finditer(code)}):
                yield f"uses {macro}, which belongs in {', '.join(ROOMS_WITH_BACK_ENDS)}"


def main() -> int:
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    tree = Tree(Path(sys.argv[1] if len(sys.argv) == 2 else "."))
    if not tree.paths:
        sys.exit(__doc__)
    faults = [
        f"{path}: {fault}" for name, path in tree.paths.items() for fault in tree.faults(name)
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
