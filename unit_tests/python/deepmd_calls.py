"""Calls of DeePMD-kit's Python interface; deepmd_answers.npz holds what version 3.2.0 returned.

`python deepmd_calls.py` makes that file anew where DeePMD-kit and PyTorch are installed.
"""

import functools
import importlib
import tempfile
from pathlib import Path

import ase
import numpy as np

ANSWERS = Path(__file__).with_name("deepmd_answers.npz")
MODELS = Path(__file__).resolve().parents[1] / "io/models"
FILES = {
    "options": "torch/data/pt_se_a_options.pth",
    "atten": "torch/data/pt_se_atten_v2_compressed.pth",
    "plain": "torch/data/pt_atom_ener.pth",
}


def wave(*shape):
    """Irregular values from -1 to 1 that depend on no random generator."""
    return np.sin(np.arange(1, np.prod(shape) + 1) ** 2).reshape(shape)


COORDS = 2.2 * np.indices((2, 2, 2)).reshape(3, 8).T + 0.4 * wave(3, 8, 3)
CELLS = (6.5 * np.eye(3) + 0.3 * wave(3, 3, 3)).reshape(3, 9)
TYPES = [0, 1, 1, 0, 1, 0, 1, 1]
MIXED = np.array([TYPES, TYPES[::-1], [1, 0, -1, 1, 1, 0, 0, -1]])
REAL = {"energy": wave(3, 1), "force": wave(3, 8, 3), "virial": wave(3, 9)}


class Calls:
    """Each public method returns an array or a tuple of arrays."""

    def __init__(self, package):
        self._infer = importlib.import_module(f"{package}.infer")
        self._calculator = importlib.import_module(f"{package}.calculator")
        self._model = functools.cache(lambda name: self._infer.DeepEval(str(MODELS / FILES[name])))

    def _with_parameters(self, frames, *atoms, method="eval", cells=CELLS, types=TYPES, **more):
        model = self._model("options")
        fparam, aparam = wave(*frames, model.get_dim_fparam()), wave(*atoms, model.get_dim_aparam())
        return getattr(model, method)(COORDS, cells, types, fparam=fparam, aparam=aparam, **more)

    def _deviation(self, frames=3, box=CELLS, types=TYPES, **more):
        models = [self._model("plain"), self._model("atten"), self._model("plain")]
        box = None if box is None else box[:frames]
        return self._infer.calc_model_devi(COORDS[:frames], box, types, models, **more)

    def _ase_results(self, pbc):
        atoms = ase.Atoms(
            np.array(["O", "H"])[TYPES], COORDS[0], cell=CELLS[0].reshape(3, 3), pbc=pbc
        )
        atoms.calc = self._calculator.DP(MODELS / FILES["plain"])
        atoms.get_forces()
        names = sorted(atoms.calc.results)
        return np.array(names), *(atoms.calc.results[name] for name in names)

    def getters(self):
        model = self._model("options")
        names = [
            "rcut",
            "ntypes",
            "type_map",
            "sel_type",
            "dim_fparam",
            "dim_aparam",
            "ntypes_spin",
        ]
        flags = [model.has_default_fparam(), model.has_efield, model.has_spin, model.has_hessian]
        return *(getattr(model, f"get_{name}")() for name in names), flags, model.use_spin

    def parameters_of_each_atom(self):
        return self._with_parameters([3], 3, 8, atomic=True)

    def parameters_of_all_frames(self):
        return self._with_parameters([], 8)

    def cluster_with_one_row_of_parameters(self):
        return self._with_parameters([], cells=None)

    def mixed_types_and_virtual_atoms(self):
        return self._model("atten").eval(COORDS, CELLS, MIXED, atomic=True, mixed_type=True)

    def one_flat_frame_in_single_precision(self):
        return self._model("plain").eval(COORDS[0].ravel().astype("f4"), CELLS[0], np.double(TYPES))

    def descriptors(self):
        return self._with_parameters([], method="eval_descriptor", dtype="fp32")

    def descriptors_with_type_vectors(self):
        return self._model("atten").eval_descriptor(COORDS[:2], None, MIXED[:2], mixed_type=True)

    def deviation(self):
        return self._deviation(frequency=7, atomic=True)

    def deviation_of_mixed_clusters(self):
        return self._deviation(box=None, types=MIXED, mixed_type=True)

    def relative_deviation(self):
        return self._deviation(1, relative=0.3, relative_v=0.2)

    def deviation_from_labels(self):
        first = {name: values[:1] for name, values in REAL.items()}
        return (
            self._deviation(real_data=REAL),
            self._deviation(real_data=REAL | {"virial": None}, relative=0.3),
            self._deviation(1, real_data=first, relative_v=0.2),
        )

    def deviation_file(self):
        table = np.column_stack([[0, 10], wave(2, 9)])
        with tempfile.TemporaryDirectory() as folder:
            write = self._infer.model_devi.write_model_devi_out
            write(table[:, :8], f"{folder}/out", header="a system")
            write(table, f"{folder}/out", atomic=True)
            return np.array(Path(folder, "out").read_text().splitlines())

    def calculator(self):
        return *self._ase_results(True), *self._ase_results(False)


NAMES = [name for name in vars(Calls) if not name.startswith("_")]


def answers(calls, name):
    given = getattr(calls, name)()
    arrays = given if isinstance(given, tuple) else [given]
    return {f"{name}.{index}": np.asarray(each) for index, each in enumerate(arrays)}


if __name__ == "__main__":
    calls = Calls("deepmd")
    np.savez_compressed(ANSWERS, **dict(pair for n in NAMES for pair in answers(calls, n).items()))
