#!/usr/bin/env python3
"""Removes each barrier and wave_sync of the library in turn and shows which test goes red.

Nothing is recompiled: the checker passes over the statement, which is all that deleting it would
do. Exits with 1 if the tests survive a removal. docs/checker.md says what to do then.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STATEMENT = re.compile(r"(?:\.|->)(barrier|wave_sync)\(")
FINDING = re.compile(r": ([a-z -]+) \(teams of \d+")


@dataclass(frozen=True, order=True)
class Test:
    seconds: float
    program: str
    case: str


def find_statements() -> dict[tuple[Path, int], str]:
    """Maps the file and line of each synchronisation in the library to its kind."""
    statements = {}
    for path in sorted([*ROOT.glob("include/**/*.[ch]pp"), *ROOT.glob("src/**/*.[ch]pp")]):
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if match := STATEMENT.search(line.partition("//")[0]):
                statements[path, number] = match[1]
    return statements


def read_records(build: Path) -> dict[tuple[Path, int], dict[str, list[Test]]]:
    """Maps each statement that ran to its spelling in the build and the tests that reach it."""
    reached: dict[tuple[Path, int], dict[str, list[Test]]] = defaultdict(lambda: defaultdict(list))
    for record in build.glob("checker_records/*.tsv"):
        for line in record.read_text().splitlines():
            kind, *fields = line.split("\t")
            if kind == "sync":
                statement, program, case, seconds = fields
                file, _, number = statement.rpartition(":")
                # A compiler cache makes the paths relative to the build folder.
                place = (build / file).resolve(), int(number)
                reached[place][statement].append(Test(float(seconds), program, case))
    return reached


@cache
def run(test: Test, removed: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [test.program, f"--gtest_filter={test.case}"],
        env={**os.environ, "DPTAB_CHECKER_REMOVE": removed},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def first_red(tests_by_spelling: dict[str, list[Test]]) -> str | None:
    """Describes the fastest test that passes with the statement and fails without it."""
    for statement, tests in tests_by_spelling.items():
        for test in sorted(set(tests)):
            result = run(test, statement)
            if result.returncode != 0 and run(test, "").returncode == 0:
                finding = FINDING.search(result.stdout)
                return f"{finding[1] if finding else 'wrong result'} in {test.case}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an up-to-date build folder with the tests")
    parser.add_argument(
        "--reuse", action="store_true", help="take the records of the last full ctest run"
    )
    arguments = parser.parse_args()

    if not arguments.reuse:
        ctest = ["ctest", "--test-dir", arguments.build, "-R", "^every_team_kernel_was_checked$"]
        if subprocess.run(ctest, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            sys.exit("ctest fails before anything is removed")
    reached = read_records(arguments.build)
    if not reached:
        sys.exit(f"{arguments.build} has no checker records; it must be a CPU build with tests")

    statements = find_statements()
    for path, number in reached.keys() - statements.keys():
        if not path.is_relative_to(ROOT / "unit_tests"):
            sys.exit(f"the records do not match the sources: no barrier at {path}:{number}")

    survivors = 0
    for (path, number), kind in statements.items():
        tests = reached.get((path, number))
        red = first_red(tests) if tests else None
        survivors += red is None
        verdict = red or ("SURVIVED" if tests else "NEVER REACHED")
        print(f"{path.relative_to(ROOT)}:{number} {kind}: {verdict}", flush=True)
    print(f"{len(statements) - survivors} of {len(statements)} removals turned a test red")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
