"""Compares `dptab eval` with DeePMD-kit's results for a model in one of its own formats."""

import h5py
import numpy as np
from frames import read_results, run_eval

# The stored results of these do not come from what dptab evaluates, which bounds the agreement.
BOUNDS = {
    "tf_hybrid_compressed": 1e-4,  # tables against the networks that they replaced
    # These three were computed in single precision.
    "tf_attention_keras_f32": 2e-6,
    "water_attention": 2e-5,
    "water_hybrid_f32": 2e-5,
}


def model_of(expected):
    """The name of the model that a file of expected results belongs to, and its options."""
    with h5py.File(expected, "r") as file:
        text = {key: np.bytes_(value).decode() for key, value in file.attrs.items()}
    return text.get("model", expected.stem + ".pb"), (
        ["--head", text["head"]] if "head" in text else []
    )


def assert_as_expected(expected, folder, exact):
    name, options = model_of(expected)
    done = run_eval(folder / name, expected, "-o", "out.h5", *options, *["--exact"] * exact)
    assert done.returncode == 0, done.stderr
    bound = BOUNDS.get(expected.stem, 1e-9 if exact else 1e-6)
    # A compressed graph has only its tables, but PyTorch keeps the networks.
    by_networks = not name.endswith(".pb") or expected.stem in BOUNDS
    results, stored = read_results(), read_results(expected)
    assert stored and list(results) == list(stored)
    for frame, arrays in stored.items():
        atoms = len(arrays["type"])
        outputs = {"force": 1, "atom_energy": 1, "energy": atoms, "virial": atoms}
        if "atom_tensor" in arrays:
            arrays.setdefault("tensor", arrays["atom_tensor"].sum(axis=0))
            outputs = {"atom_tensor": 1, "tensor": atoms}
        for key, terms in outputs.items():
            wanted = arrays.get(key + "_uncompressed" * by_networks, arrays[key])
            np.testing.assert_allclose(
                results[frame][key], wanted, rtol=0, atol=bound * terms, err_msg=f"{frame}: {key}"
            )
