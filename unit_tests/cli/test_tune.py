"""dptab tune, and what dptab info says of the rules."""

import csv
import json
import re
from pathlib import Path

import pytest
from harness import DATA, HAS_GPU, assert_one_error, assert_passes, dptab, on_gpu

CACHE = Path("cache/dptab/tuning.json")
SMALL = ["--scalar", "f64", "--width", "8", "--neighbours", "5", "--size", "3,200"]


def tuning_file(name, **rule):
    device = {"name": name, "rules": [{"operation": "se_r_grad", "scalar": "f64", **rule}]}
    return json.dumps({"format": "dptab-tuning", "version": 1, "devices": [device]})


def device_name():
    return re.search(r"^tuning +for (.*?) \(", dptab("info").stdout, re.MULTILINE)[1]


def tune(*arguments):
    done = dptab("tune", *arguments)
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    return done


def operations_in(path):
    devices = json.loads(Path(path).read_text())["devices"]
    return {d["name"]: {rule["operation"] for rule in d["rules"]} for d in devices}


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--quick", "--full"], "--full"),
        (["--operation", "se_z"], "se_a_grad"),
        (["--scalar", "double"], "f64"),
        (["--width", "0"], "--width"),
        (["--size", "many"], "--size"),
        (["-o", ""], "--output"),
        (["-o", "rules.json", "--dry-run"], "--dry-run"),
        (["-o", "rules.json", "--csv", "./rules.json"], "--csv"),
        (["--csv", "no/folder.csv"], "no/folder.csv"),
        (["--csv", DATA / "water_small.dp"], "will not be overwritten"),
        (["-o", "."], "not a regular file"),
        (["gone.dp"], "gone.dp"),
        ([DATA / "water_small.dp", "--width", "8"], "--width"),
        ([DATA / "water_small.dp", "-o", DATA / "water_small.dp"], "will not be overwritten"),
    ],
)
def test_mistakes_are_named_and_leave_no_file(arguments, word):
    assert_one_error(dptab("tune", *arguments), word)
    assert not list(Path().iterdir())


@pytest.mark.skipif(HAS_GPU, reason="needs a build without a GPU")
def test_a_cpu_has_nothing_to_tune():
    assert_one_error(dptab("tune"), "nothing to tune", "no GPU")
    assert not list(Path().iterdir())
    assert "no rules are in force" in dptab("info").stdout


def test_a_damaged_file_is_not_overwritten():
    Path("rules.json").write_text("{half")
    assert_one_error(dptab("tune", "-o", "rules.json"), "rules.json", "damaged", "--output")
    assert Path("rules.json").read_text() == "{half"


def test_info_lists_the_sources_in_order(monkeypatch):
    Path("site.json").write_text(tuning_file("Another card"))
    monkeypatch.setenv("DPTAB_TUNING", "site.json")
    done = dptab("info")
    assert (done.returncode, done.stderr) == (0, "")
    site, cache, shipped = re.findall(r"^rules +(.*)", done.stdout, re.MULTILINE)[:3]
    holds = "no rules for this device" if HAS_GPU else "1 rule for Another card"
    assert site == "DPTAB_TUNING site.json: " + holds
    assert cache == f"cache {CACHE.absolute()}: no such file"
    assert shipped.startswith("shipped: ")


def test_info_warns_once_of_a_damaged_file(monkeypatch):
    Path("site.json").write_text(tuning_file("A card", team_size="large"))
    monkeypatch.setenv("DPTAB_TUNING", "site.json")
    done = dptab("info")
    assert done.returncode == 0 and "team_size: must be a number" in done.stdout
    assert re.fullmatch(r"dptab: warning: site\.json: .*team_size.*\n", done.stderr)


@on_gpu
@pytest.mark.parametrize("team_size", ["large", 48, 4096])
def test_a_bad_file_costs_one_warning_and_no_result(monkeypatch, team_size):
    Path("site.json").write_text(tuning_file(device_name(), team_size=team_size))
    monkeypatch.setenv("DPTAB_TUNING", "site.json")
    done = dptab("check", DATA / "se_r.h5")
    assert done.returncode == 0 and "PASSED" in done.stdout
    assert re.fullmatch(r"dptab: warning: site\.json: .*team_size.*\n", done.stderr)


@on_gpu
def test_rules_are_merged_into_the_cache_and_take_effect():
    CACHE.parent.mkdir(parents=True)
    CACHE.write_text(tuning_file("Another card"))
    done = tune("--operation", "se_a_grad", *SMALL)
    assert len(re.findall(r"^se_a_grad f64 +8 +5 +(3|200) ", done.stdout, re.MULTILINE)) == 2
    assert "The default is within 25% of the best at" in done.stdout
    tune("--operation", "rms_norm", *SMALL)
    assert operations_in(CACHE) == {
        "Another card": {"se_r_grad"},
        device_name(): {"se_a_grad", "rms_norm"},
    }
    assert "in force for se_a_grad, rms_norm" in dptab("info").stdout
    assert_passes(DATA / "se_a.h5")


@on_gpu
def test_a_dry_run_writes_only_its_times():
    tune("--operation", "se_t_grad", *SMALL, "--dry-run", "--csv", "times.csv")
    assert [path.name for path in Path().iterdir()] == ["times.csv"]
    with open("times.csv") as file:
        rows = list(csv.DictReader(file))
    assert all(float(row["us"]) > 0 for row in rows) and len(rows) > 10
    assert [row["size"] for row in rows if row["default"] == "1"] == ["3", "200"]


@on_gpu
def test_a_model_tunes_the_evaluator_and_its_kernels():
    done = tune(DATA / "water_small.dp", "--size", "64", "-o", "rules.json")
    assert "DPTAB_TUNING=rules.json" in done.stderr
    expected = {"model_forward", "model_backward", "se_a_forward", "se_a_grad"}
    assert operations_in("rules.json") == {device_name(): expected}


@on_gpu
def test_options_that_select_nothing():
    assert_one_error(dptab("tune", "--operation", "se_a_grad", "--scalar", "bf16"), "no kernel")
