#!/usr/bin/env python3
"""Writes the benchmark's models with random weights into the current folder.

Needs deepmd-kit 3.2.0.
"""

from deepmd.dpmodel.model.model import get_model
from deepmd.dpmodel.utils.serialization import save_dp_model

# The embedding, the attention layers and the width of the fitting net.
SHAPES = {
    "dpa1_64.dp": ([16, 32, 64], 0, 128),
    "dpa1_128.dp": ([32, 64, 128], 0, 240),
    "attention.dp": ([25, 50, 100], 2, 240),
}
TWENTY_ELEMENTS = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca"


def write_twenty_types() -> None:
    """An embedding for each of 400 pairs of types, to measure the loading of a large model."""
    config = {
        "type_map": TWENTY_ELEMENTS.split(),
        "descriptor": {
            "type": "se_e2_a",
            "sel": [10] * 20,
            "rcut": 6.0,
            "rcut_smth": 0.5,
            "neuron": [25, 50, 100],
            "axis_neuron": 16,
            "type_one_side": False,
            "seed": 1,
        },
        "fitting_net": {"type": "ener", "neuron": [240] * 3, "seed": 1},
    }
    model = get_model(config)
    # Statistics like those of a liquid spread the embeddings' inputs as training would.
    model.atomic_model.descriptor.davg[:] = [0.05, 0, 0, 0]
    model.atomic_model.descriptor.dstd[:] = [0.13, 0.08, 0.08, 0.08]
    save_dp_model("twenty_types.dp", {"model": model.serialize(), "model_def_script": config})


def main() -> None:
    write_twenty_types()
    for name, (embedding, attention_layers, width) in SHAPES.items():
        config = {
            "type_map": ["O", "H"],
            "descriptor": {
                "type": "se_atten_v2",
                "sel": 120,
                "rcut": 6.0,
                "rcut_smth": 0.5,
                "neuron": embedding,
                "axis_neuron": 16,
                "attn": 128,
                "attn_layer": attention_layers,
                "seed": 1,
            },
            "fitting_net": {"type": "ener", "neuron": [width] * 3, "seed": 1},
        }
        save_dp_model(name, {"model": get_model(config).serialize(), "model_def_script": config})


if __name__ == "__main__":
    main()
