"""A run destroys nothing, however it ends."""

import contextlib
import fcntl
import os
import pty
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import DATA, PROGRAM, Case, assert_one_error, assert_runs_to, dptab


@pytest.mark.parametrize("name", ["in.h5", "./in.h5", "soft.h5", "hard.h5", "linked.h5"])
def test_an_input_is_never_overwritten(name):
    Case.load().save("linked.h5")
    with h5py.File(Case.load().without("em").save(), "a") as file:
        file["case/em"] = h5py.ExternalLink("linked.h5", "/case/em")
    os.symlink("in.h5", "soft.h5")
    os.link("in.h5", "hard.h5")
    before = Path(name).read_bytes()
    assert_one_error(dptab("run", "in.h5", "-o", name), name, "will not be overwritten")
    assert Path(name).read_bytes() == before


def test_an_earlier_output_is_replaced_through_its_link_and_keeps_its_mode():
    case = Case.load()
    case.save()
    Path("target.h5").write_text("earlier results")
    os.chmod("target.h5", 0o660)
    os.symlink("target.h5", "out.h5")
    assert_runs_to(case.results())
    assert Path("out.h5").is_symlink()
    assert os.stat("target.h5").st_mode & 0o777 == 0o660
    assert sorted(os.listdir()) == ["in.h5", "out.h5", "target.h5"]


def test_outputs_that_cannot_be_written():
    Case.load().save()
    os.mkdir("folder")
    os.mkfifo("pipe")
    os.symlink("nowhere/out.h5", "broken")
    causes = {
        "nowhere/out.h5": "No such file",
        "folder": "not a regular file",
        "pipe": "not a regular file",
        "broken": "target is missing",
    }
    for name, cause in causes.items():
        assert_one_error(dptab("run", "in.h5", "-o", name), f"{name}: cannot write", cause)
    assert sorted(os.listdir()) == ["broken", "folder", "in.h5", "pipe"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_output_is_kept():
    Path("out.h5").touch(0o444)
    assert_one_error(dptab("run", Case.load().save(), "-o", "out.h5"), "Permission denied")


@pytest.mark.parametrize("room", [0, 0.01, 0.5, 0.9999])
def test_running_out_of_space_keeps_the_earlier_output(room):
    arguments = ["run", DATA / "se_a.h5", "-o", "out.h5", "--reference"]
    assert dptab(*arguments).returncode == 0
    before = Path("out.h5").read_bytes()
    limit = (int(len(before) * room),) * 2
    done = dptab(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert_one_error(done, "out.h5", "cannot write", "File too large")
    assert Path("out.h5").read_bytes() == before
    assert os.listdir() == ["out.h5"]


@contextlib.contextmanager
def running(stderr, **options):
    command = [PROGRAM, "run", "in.h5", "-o", "out.h5", "--reference"]
    with subprocess.Popen(command, stderr=stderr, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def stalled_run(number, disposition, pause=0.01):
    """A run that cannot finish until the pipe that takes its warnings is read."""
    case = Case.load("se_r")
    case.arrays["em"][0, 0] = np.nan
    case.save()
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with (
        open(reader, "rb") as pipe,
        running(writer, preexec_fn=lambda: signal.signal(number, disposition)) as process,
    ):
        os.close(writer)
        while os.listdir() == ["in.h5"]:
            assert process.poll() is None
            time.sleep(pause)
        yield process, pipe


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(number):
    with stalled_run(number, signal.SIG_DFL) as (process, _):
        process.send_signal(number)
        assert process.wait(60) == -number
    assert os.listdir() == ["in.h5"]


def test_a_signal_that_another_thread_takes_as_the_file_appears_leaves_none(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    for _ in range(10):
        with stalled_run(signal.SIGTERM, signal.SIG_DFL, pause=0) as (process, _):
            process.terminate()
            assert process.wait(60) == -signal.SIGTERM
        assert os.listdir() == ["in.h5"]


def test_an_ignored_signal_stays_ignored():
    with stalled_run(signal.SIGHUP, signal.SIG_IGN) as (process, pipe):
        process.send_signal(signal.SIGHUP)
        pipe.read()
        assert process.wait(60) == 0
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]


@pytest.mark.skipif(not os.path.exists("/dev/pts/ptmx"), reason="needs pseudo-terminals")
def test_a_long_run_shows_progress_on_a_terminal():
    arrays = {"table": np.zeros((4, 20000, 6)), "table_info": [0, 1, 2, 1, 1, -1]}
    Case({**arrays, "em_x": np.zeros((1, 1000, 1000))}, {"kind": "se_t"}).save(group="slow")
    screen, terminal = pty.openpty()
    shown = b""
    with running(terminal):
        while b"/slow" not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 100)
    os.close(screen)
    os.close(terminal)
    assert b"[1/1, " in shown
