"""`dptab exec`."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from answers import Answers, run
from variants import MODEL

DPTAB = Path(os.environ["DPTAB"])
EXEC = [DPTAB, "exec", "--"]
# dptab itself may need the path that the tests were started with, as under environment modules.
FOLDERS = [os.path.dirname(os.environ["OTHER_DEEPMD_C"]), os.environ.get("LD_LIBRARY_PATH")]
OTHER = {
    "LD_LIBRARY_PATH": os.pathsep.join(filter(None, FOLDERS)),
    "DPTAB_PRECISION": "exact",
}
CLIENT = ["results", MODEL, MODEL]
UNUSED = "gave dptab no model"


def test_a_program_gets_our_library_through_a_shell(tmp_path):
    assert "undefined symbol: DP_" in run(os.environ["DEEPMD_CLIENT"], *CLIENT, **OTHER).stderr
    shell = [*EXEC, "sh", "-c", 'cd / && "$@"', "sh"]
    answers = Answers(*CLIENT, before=shell, TMPDIR=str(tmp_path), **OTHER)
    assert "in place of DeePMD-kit" in answers.messages[0]
    assert UNUSED not in answers.messages[-1]
    assert not list(tmp_path.iterdir())


def test_it_works_from_a_folder_with_spaces(tmp_path):
    build = DPTAB.parents[1]
    private = Path(os.environ["DEEPMD_C"]).parent
    moved = tmp_path / "my programs: new"
    shutil.copytree(private, moved / private.relative_to(build))
    (moved / "bin").mkdir()
    program = shutil.copy(DPTAB, moved / "bin")
    assert Answers(*CLIENT, before=[program, "exec"], **OTHER)["type_map"] == "O H"


def test_other_programs_load_nothing_but_the_front():
    def libraries(*before):
        maps = run(*before, "cat", "/proc/self/maps").stdout
        return {os.path.basename(word) for word in maps.split() if ".so" in word}

    # Before glibc 2.34 the last two are apart from libc.
    added = {name.split(".")[0].split("-")[0] for name in libraries(*EXEC) - libraries()}
    assert added - {"libdl", "libpthread"} == {"libdeepmd_c"}


def test_the_user_is_told_if_dptab_was_not_used():
    done = run(*EXEC, "sh", "-c", 'echo "$DPTAB_EXEC" "$1"; exit 7', "sh", "--help")
    assert (done.returncode, done.stdout) == (7, "1 --help\n")
    assert done.stderr.count(UNUSED) == 1
    assert run(*EXEC, *EXEC, "true").stderr.count(UNUSED) == 1


def test_a_program_that_opens_the_other_library_by_its_path_is_told():
    script = """if True:
        import ctypes, os
        print(ctypes.CDLL(os.environ["OTHER_DEEPMD_C"]).cutoff_of_own_model())
    """
    assert run(sys.executable, "-c", script).stdout == "6\n"
    done = run(*EXEC, sys.executable, "-c", script)
    assert (done.returncode, done.stdout) == (1, "") and "by its path" in done.stderr


@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_the_command_gets_all_cores_and_no_blocked_signal(binding):
    status = ["grep", "-E", "Cpus_allowed_list|SigBlk", "/proc/self/status"]
    assert run(*EXEC, *status, **binding).stdout == run(*status).stdout != ""


def test_what_was_preloaded_stays():
    listed = run(*EXEC, "sh", "-c", 'echo "$LD_PRELOAD"', LD_PRELOAD="libm.so.6").stdout
    assert listed.startswith("libm.so.6:") and listed.endswith("/libdeepmd_c.so\n")


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["--", "no-such-program"], 127, "cannot run no-such-program"),
        (["--", str(MODEL)], 126, "cannot run"),
        (["--"], 2, "needs a command"),
        (["--mixed", "true"], 2, "no option --mixed"),
    ],
)
def test_a_bad_command_gets_one_line(arguments, code, text):
    done = run(DPTAB, "exec", *arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == code and text in line


def start(script):
    process = subprocess.Popen(
        [*EXEC, "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.parametrize("name", ["TERM", "HUP", "USR1", "ABRT", "RTMIN"])
def test_signals_reach_the_command(name):
    with start(f"trap 'exit 9' {name}; echo ready; read line") as process:
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert process.wait(60) == 9


def test_it_ends_by_the_signal_that_ended_the_command():
    assert run(*EXEC, "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM


def test_the_command_does_not_outlive_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with start("echo ready; read line; echo alive") as process:
        process.kill()
        process.wait()
        process.stdin.close()
        assert process.stdout.read() == ""


def test_the_commands_resources_are_accounted_for():
    process = subprocess.Popen([*EXEC, sys.executable, "-c", "b'x' * 200_000_000"])
    assert os.wait4(process.pid, 0)[2].ru_maxrss > 190_000  # kilobytes
