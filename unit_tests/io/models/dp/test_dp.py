"""What a .dp file may hold, and what is refused."""

import json

import h5py
import numpy as np
import pytest
from frames import POSITIONS, TYPES, assert_near, evaluate_one, run_eval, save_text, xyz
from harness import DATA, assert_one_error, dptab
from models import Builder, apply, atom_energies, save_model

MISSING = object()


def change(root, path, value):
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        root = root[key]
    if value is MISSING:
        del root[last]
    else:
        root[last] = value


def assert_agrees(root, stored=None):
    result = evaluate_one(save_text(xyz("a cluster")), model=save_model(stored or root))
    assert_near(result["atom_energy"], atom_energies(root, TYPES, POSITIONS))


def assert_model_refused(*words, path="model.dp"):
    assert_one_error(run_eval(path, DATA / "water.xyz"), f"{path}: ", *words)


@pytest.mark.parametrize(
    "kind", ["se_e2_a", "se_r", "se_r two sides", "se_e3", "se_atten_v2", "hybrid"]
)
def test_each_descriptor(kind):
    assert_agrees(Builder().model(kind))


@pytest.mark.parametrize(
    "name", ["GELU_tf", "relu", "relu6", "sigmoid", "silu", "silut:0.1", "Linear"]
)
def test_each_activation(name):
    assert_agrees(Builder(name).model())


def test_float32_is_widened():
    assert_agrees(Builder(dtype=np.float32).model())


@pytest.mark.parametrize("how", ["whole", "arrays"])
def test_null_network_of_se_e3(how):
    stored = Builder().model("se_e3")
    networks = stored["model"]["descriptor"]["embeddings"]["networks"]
    for layer in networks[1]["layers"]:
        layer["@variables"] = {"w": None, "b": None, "idt": None}
    if how == "whole":
        networks[1] = None
    assert_agrees(Builder().model("se_e3"), stored)


def test_null_networks_of_excluded_pairs_give_zeros():
    root = Builder().model()
    root["model"]["descriptor"]["exclude_types"] = [[0, 1]]
    root["model"]["descriptor"]["embeddings"]["networks"][1:3] = [None, None]
    assert_agrees(root)


@pytest.mark.parametrize("kind", ["se_e2_a", "se_r", "se_r two sides"])
def test_a_file_from_tensorflow_gives_what_the_original_gives(kind):
    def build():
        builder = Builder()
        root = builder.model(kind)
        width = 8 if kind == "se_e2_a" else 4
        widths = width, width, width, 2 * width, 1
        root["model"]["fitting"]["nets"] = builder.networks(2, *widths, last="none")
        return root

    stored = {**build(), "backend": "TensorFlow"}
    stored["model"]["descriptor"]["exclude_types"] = [[1, 0]]
    original = build()
    for net in original["model"]["fitting"]["nets"]["networks"]:
        for layer in net["layers"][0], net["layers"][2]:
            layer["resnet"], layer["@variables"]["idt"] = False, None
    # Rows of zeros for the whole block of the excluded type.
    spread = original["model"]["descriptor"]["@variables"]["dstd"]
    spread[0, 4:] = spread[1, :4] = np.inf
    if kind != "se_r":
        original["model"]["descriptor"]["embeddings"]["networks"][1:3] = [None, None]
    assert_agrees(original, stored)


@pytest.mark.parametrize(
    ("backend", "atom_ener", "vacuum_types"),
    [
        ("PyTorch", [None, -1.0], [1]),
        ("PyTorch", [-1.0], [0, 1]),
        ("TensorFlow", [-1.0], [0]),
    ],
)
def test_atom_ener(backend, atom_ener, vacuum_types):
    root = {**Builder().model(), "backend": backend}
    fitting = root["model"]["fitting"]
    # TensorFlow has no timestep in a first layer.
    for net in fitting["nets"]["networks"]:
        net["layers"][0]["@variables"]["idt"] = None
    vacuum = np.zeros(2)
    for t in vacuum_types:
        vacuum[t] = apply(fitting["nets"]["networks"][t], np.zeros(8))[0]
    fitting["atom_ener"] = atom_ener
    result = evaluate_one(save_text(xyz("a cluster")), model=save_model(root))
    assert_near(result["atom_energy"], atom_energies(root, TYPES, POSITIONS) - vacuum[TYPES])


def test_what_conversion_from_tensorflow_has_lost():
    root = {**Builder().model(), "backend": "TensorFlow"}
    change(root, "model.fitting.atom_ener", [None, -1.0])
    change(root, "model.fitting.@variables.bias_atom_e", np.zeros((2, 1)))
    save_model(root)
    assert_model_refused("atom_ener[1]", "give the original .pb")
    save_model({**Builder().model("se_atten_v2"), "backend": "TensorFlow"})
    assert_model_refused("se_atten_v2", "give the original .pb")


def test_biases_lost_without_a_trace_of_pytorch():
    root = {**Builder().model(), "backend": "TensorFlow"}
    change(root, "model.@variables.out_bias", np.zeros((1, 2, 1)))
    change(root, "model.fitting.@variables.bias_atom_e", np.zeros((2, 1)))
    # Before DeePMD-kit 2.2 the energies are in the last layer.
    assert dptab("info", save_model(root)).returncode == 0
    root["model_def_script"] = {"pair_exclude_types": []}
    save_model(root)
    assert_model_refused("all energy biases are zero", "give the original")
    change(root, "model.fitting.atom_ener", [0.0, 0.0])
    assert dptab("info", save_model(root)).returncode == 0


def test_excluded_pairs_with_unequal_slots_need_pytorch():
    builder = Builder()
    root = builder.model("se_atten_v2")
    members = [builder.descriptor("se_atten_v2")[0] for _ in range(2)]
    members[1]["sel"] = [4]
    members[1]["@variables"] = {name: x[:, :4] for name, x in members[1]["@variables"].items()}
    root["model"].update(
        descriptor={"type": "hybrid", "@version": 1, "list": members}, pair_exclude_types=[[0, 1]]
    )
    root["model"]["fitting"]["nets"] = builder.networks(1, 22, 5, 1, last="none")
    assert dptab("info", save_model({**root, "backend": "PyTorch"})).returncode == 0
    save_model({**root, "backend": "JAX"})
    assert_model_refused("pair_exclude_types", "only from the PyTorch back end")


def test_se_atten_with_the_settings_of_se_atten_v2():
    stored = Builder().model("se_atten_v2")
    descriptor = stored["model"]["descriptor"]
    descriptor.update(type="dpa1", tebd_input_mode="strip", smooth_type_embedding=True)
    assert_agrees(Builder().model("se_atten_v2"), stored)
    descriptor.update(tebd_input_mode="both")
    save_model(stored)
    assert_model_refused("tebd_input_mode", "concat")


def test_harmless_fields():
    root = Builder().model()
    for path, value in {
        "model_def_script": {"limit": float("inf"), "x": float("nan"), "text": '[{" NaN' * 99},
        "tf_version": "2.19",
        "@variables": {"min_nbor_dist": np.array(0.9)},
        "model.a_feature_that_is_off": None,
        "model.descriptor.compress": {"@variables": {"compress_data": ["/absent"]}},
        "model.descriptor.lmax": 1,
        "model.fitting.atom_ener": [None, None],
        "model.fitting.nets.networks.0.layers.0.@variables.b": root["model"]["fitting"]["nets"][
            "networks"
        ][0]["layers"][0]["@variables"]["b"].reshape(1, -1),
    }.items():
        change(root, path, value)
    assert_agrees(Builder().model(), root)


LAYER = "model.descriptor.embeddings.networks.1.layers.0"


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("model.type", "spin_ener", ['"spin_ener" is not supported']),
        ("model.@version", 3, ["model.@version", "up to 2"]),
        ("model.type_map", ["O", "O"], ["twice"]),
        ("model.pair_exclude_types", [[0, 2]], ["pair_exclude_types[0][1]", "0 to 1"]),
        ("model.novelty", 0, ["model.novelty", "may change the results"]),
        ("model.@variables.scale", np.ones(1), ["@variables.scale", "may change"]),
        ("novelty", True, ["novelty", "may change"]),
        ("model_def_script", {"use_srtab": "zbl.txt"}, ["use_srtab", "lost this pair table"]),
        ("model_def_script", {"modifier": {"type": "dipole_charge"}}, ["long-range"]),
        ("model.descriptor.type", "dpa2", ['"dpa2" is not supported']),
        ("model.descriptor.@version", 4, ["descriptor.@version"]),
        ("model.descriptor.lmax", 2, ["lmax"]),
        ("model.descriptor.spin", {"use_spin": [True]}, ["spin models"]),
        ("model.descriptor.env_mat.use_exp_switch", True, ["use_exp_switch"]),
        ("model.descriptor.env_mat.novelty", False, ["env_mat.novelty"]),
        ("model.descriptor.novelty", [1], ["descriptor.novelty"]),
        ("model.descriptor.rcut", MISSING, ["rcut: is missing"]),
        ("model.descriptor.rcut", float("nan"), ["rcut: must be a number"]),
        ("model.descriptor.rcut", 1e300, ["rcut must be"]),
        ("model.descriptor.sel", [4, 2**40], ["sel[1]", "0 to 8192"]),
        ("model.descriptor.sel", [5000, 5000], ["10000; the limit is 8192"]),
        ("model.descriptor.sel", [4, 6], ["davg", "(2, 10, 4), got (2, 9, 4)"]),
        ("model.descriptor.type_one_side", True, ["must hold 2 networks, got 4"]),
        ("model.descriptor.@variables.dstd", np.zeros((2, 9, 4)), ["dstd holds 0"]),
        ("model.descriptor.@variables.davg", np.zeros((2, 4, 9)), ["davg", "must have shape"]),
        ("model.descriptor.embeddings.networks.1", None, ["embedding 1"]),
        ("model.descriptor.embeddings.networks", [None] * 4, ["give the original"]),
        (f"{LAYER}.activation_function", "swish", ["swish", "not supported"]),
        (f"{LAYER}.activation_function", "silut:x", ["must end in a number"]),
        (f"{LAYER}.activation_function", MISSING, ["activation_function: is missing"]),
        (f"{LAYER}.bias", False, ["bias: is false"]),
        (f"{LAYER}.@version", 3, ["layers[0].@version"]),
        (f"{LAYER}.@variables.w", None, ["layers[0].@variables.w"]),
        (f"{LAYER}.@variables.w", "/absent", ["/absent", "missing"]),
        (f"{LAYER}.@variables.w", "/a/b", ["must name a dataset"]),
        (f"{LAYER}.@variables.w", np.full((1, 2), np.inf), ["w holds inf"]),
        (f"{LAYER}.@variables.w", np.ones((3, 2)), ["must take 1 inputs"]),
        ("model.fitting.type", "dos", ['"dos" is not supported']),
        ("model.fitting.@version", 5, ["fitting.@version"]),
        ("model.fitting.dim_case_embd", 2, ["case_embd"]),
        ("model.fitting.use_aparam_as_mask", True, ["use_aparam_as_mask"]),
        ("model.fitting.tot_ener_zero", True, ["tot_ener_zero"]),
        ("model.fitting.numb_fparam", 1, ["fparam_avg"]),
    ],
)
def test_refused_field(path, value, words):
    root = Builder().model()
    change(root, path, value)
    save_model(root)
    assert_model_refused(*words)


@pytest.mark.parametrize(
    ("kind", "path", "value", "word"),
    [
        ("se_atten_v2", "attn_layer", 2, "attention layers"),
        ("se_atten_v2", "use_econf_tebd", True, "use_econf_tebd"),
        ("se_atten_v2", "type_embedding.use_econf_tebd", True, "use_econf_tebd"),
        ("hybrid", "list.1", Builder().descriptor("hybrid")[0], "inside a hybrid"),
        ("hybrid", "list", [], "number of descriptors"),
    ],
)
def test_refused_field_of_other_descriptors(kind, path, value, word):
    root = Builder().model(kind)
    change(root, "model.descriptor." + path, value)
    save_model(root)
    assert_model_refused(word)


@pytest.mark.parametrize(
    ("shape", "word"),
    [
        ((2**40, 2**20), "1 to 1048576 rows"),
        ((2**20, 2**20), "more than 268435456 values"),
        ((2**20, 2**6), "64 for each byte"),
    ],
)
def test_absurd_shapes_are_not_read(shape, word):
    root = Builder().model()
    change(root, "model.fitting.nets.networks.0.layers.0.@variables.w", "/huge")
    with h5py.File(save_model(root), "a") as file:
        file.create_dataset("huge", shape, "f8", chunks=(8, 8))
    assert_model_refused(word)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        pytest.param("[" * 100_000, "nests more than 64 deep", id="deep"),
        ('{"model": {"type": "stand', "JSON is damaged"),
        ('{"model": 1e999}', "JSON is damaged"),
        ('"\\', "JSON is damaged"),
        ("[]", "must be an object"),
        (json.dumps({"model": {"type": "é\n" * 99}}), "not supported"),
        (None, "no attribute json"),
    ],
)
def test_damaged_json(text, word):
    with h5py.File("model.dp", "w") as file:
        if text is not None:
            file.attrs["json"] = text
    assert_model_refused(word)


def test_info():
    save_model(Builder().model(), "model.h5")
    done = dptab("info", "model.h5", "--tolerance", "1e-5")
    assert (done.returncode, done.stderr) == (0, "")
    rows = dict(line.strip().split("  ", 1) for line in done.stdout.splitlines())
    rows = {key: value.strip() for key, value in rows.items()}
    assert (rows["types"], rows["cutoff"]) == ("O H", "4 Å")
    assert rows["descriptor"] == "se_e2_a, rcut 4 Å, rcut_smth 0.5 Å, sel 4 5"
    assert rows["fitting"] == "2 networks 8-5-1, tanh"
    assert "for 4 channels" in rows["tables"]
    assert 0 < float(rows["measured error"].split()[0]) <= 1e-5
