#!/usr/bin/env python3
"""usage: tidy.py BUILD_FOLDER

Runs clang-tidy on everything in the folder's compile_commands.json.

Nearly all of its time goes to the headers of Kokkos and the standard library, so sources with the
same flags are checked as one translation unit. Sources need not be written for that: those that
draw a complaint are taken out and tried apart, and only a source that fails by itself counts.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

CONFIG = Path(__file__).resolve().parents[1] / ".clang-tidy"
# Keeps every core busy to the end, and a retry short.
LARGEST_GROUP = 20
# These differ between targets without changing what a check sees.
CODE_GENERATION = re.compile(r"-O.?|-g.?|-fPI[CE]|-ffp-contract=.*|-fno-trapping-math")
ERROR = re.compile(r"^(.+?):\d+:\d+: error: ", re.MULTILINE)
DEFINE = re.compile(r"^#define (\w+)", re.MULTILINE)


class Source(NamedTuple):
    path: str
    include_flags: tuple[str, ...]
    flags: tuple[str, ...]


def read_source(entry: dict[str, str]) -> Source:
    include_flags, flags = [], []
    words = iter(shlex.split(entry["command"])[1:])
    for word in words:
        if word in ("-o", "-c"):
            next(words)
        elif word == "-isystem":
            include_flags.append(word + next(words))
        elif word.startswith("-I"):
            include_flags.append(word)
        elif not CODE_GENERATION.fullmatch(word):
            flags.append(word)
    return Source(entry["file"], tuple(include_flags), tuple(flags))


def halves(group: list[Source]) -> list[list[Source]]:
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def first_groups(sources: list[Source]) -> list[list[Source]]:
    alike = defaultdict(list)
    for source in sorted(set(sources)):
        alike[source.flags if source.path.endswith(".cpp") else source].append(source)
    groups = list(alike.values())
    while len(largest := max(groups, key=len)) > LARGEST_GROUP:
        groups.remove(largest)
        groups += halves(largest)
    return sorted(groups, key=len, reverse=True)


def inclusion(source: Source, index: int) -> str:
    """Includes a source so that neither its `main` nor its macros meet the next one's."""
    macros = ["main", *DEFINE.findall(Path(source.path).read_text())]
    lines = [f"#define main main_{index}", f'#include "{source.path}"']
    return "\n".join([*lines, *(f"#undef {macro}" for macro in macros), ""])


def complaints(group: list[Source]) -> str:
    """Returns clang-tidy's output if it fails."""
    include_flags = dict.fromkeys(flag for source in group for flag in source.include_flags)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as combined:
        combined.writelines(inclusion(source, index) for index, source in enumerate(group))
        combined.flush()
        flags = [*include_flags, *group[0].flags]
        if len(group) == 1:
            path = group[0].path
        else:
            path = combined.name
            # A renamed `main` needs no `return`; the compiler reports any other that is missing.
            flags += ["-Wno-return-type", "-ferror-limit=0"]
        command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", path, "--", *flags]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    return done.stdout or done.stderr or f"{path}: clang-tidy ended with {done.returncode}\n"


def split(group: list[Source], output: str) -> list[list[Source]]:
    blamed = {os.path.normpath(path) for path in ERROR.findall(output)}
    suspects = [source for source in group if source.path in blamed]
    others = [source for source in group if source.path not in blamed]
    return [others, suspects] if others and suspects else halves(group)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    entries = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    groups = first_groups([read_source(entry) for entry in entries])
    runs = failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        pending = {pool.submit(complaints, group): group for group in groups}
        while pending:
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                group, output = pending.pop(future), future.result()
                runs += 1
                if output and len(group) == 1:
                    print(output, end="", flush=True)
                    failures += 1
                elif output:
                    pending |= {pool.submit(complaints, g): g for g in split(group, output)}
    print(f"{len(entries)} sources in {runs} runs, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
