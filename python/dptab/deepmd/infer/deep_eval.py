"""What models of every kind have in common."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._arguments import Floats
from ..._batch import Batch
from ..._library import library, warn
from ..._model import Model, Property, require
from ..._run import describe_all, fill
from ._frames import batch_of

Source = Model | str | os.PathLike[str]

MODEL_OPTIONS = ("precision", "tolerance", "space", "type_map", "head")
# These choose how DeePMD-kit computes, and not what.
_WITHOUT_EFFECT = (
    *("auto_batch_size", "neighbor_list", "nlist_backend"),
    *("no_jit", "load_prefix", "default_tf_graph"),
)
_DTYPES = {"native": np.float64, "fp64": np.float64, "fp32": np.float32}


def open_model(source: Source, options: dict[str, Any]) -> Model:
    given = {name: value for name, value in options.items() if value is not None}
    if "input_map" in given:
        missing("input_map", "it runs no TensorFlow graph")
    if unknown := [name for name in given if name not in MODEL_OPTIONS + _WITHOUT_EFFECT]:
        warn(f"dptab ignores {', '.join(unknown)}; its options are {', '.join(MODEL_OPTIONS)}")
    own = {name: value for name, value in given.items() if name in MODEL_OPTIONS}
    if not isinstance(source, Model):
        return Model(source, **own)
    if own:
        raise TypeError(f"{', '.join(own)} cannot be changed in a model that is open already")
    return source


def missing(name: str, why: str) -> NoReturn:
    raise NotImplementedError(f"dptab does not implement {name}: {why}")


class DeepEval:
    """Opens a model as a `DeepPot`, a `DeepDipole` or a `DeepPolar`, by what it predicts.

    The keywords of `dptab.Model` are taken too, and `model` is that object.
    """

    _predicts: ClassVar[Property]

    has_efield = False
    has_spin = False
    has_hessian = False

    def __new__(cls, model_file: Source = "", *args: object, **options: object) -> Self:
        if cls is not DeepEval:
            return super().__new__(cls)
        model = open_model(model_file, options)
        self: Self = super().__new__(_class_for(model.predicts))
        self.model = model
        return self

    def __init__(self, model_file: Source, *args: object, **options: object) -> None:
        # Further positional arguments name a scope in a TensorFlow graph.
        if "model" not in vars(self):
            self.model: Model = open_model(model_file, options)
        require(self.model, self._predicts)

    def get_rcut(self) -> float:
        return self.model.cutoff

    def get_ntypes(self) -> int:
        return len(self.model.type_map)

    def get_type_map(self) -> list[str]:
        """Empty if the model names no elements."""
        return list(self.model.type_map) if self.model.has_type_names else []

    def get_sel_type(self) -> list[int]:
        """The types whose atoms have results."""
        return list(self.model.fitted_types)

    def get_dim_fparam(self) -> int:
        return self.model.fparam_count

    def get_dim_aparam(self) -> int:
        return self.model.aparam_count

    def has_default_fparam(self) -> bool:
        return self.model.has_default_fparam

    # Models with spins or charges are refused when they are opened.
    def get_ntypes_spin(self) -> int:
        return 0

    @property
    def use_spin(self) -> list[bool]:
        return []

    def has_chg_spin_ebd(self) -> bool:
        return False

    def has_default_chg_spin(self) -> bool:
        return False

    def close(self) -> None:
        """Does nothing: the model's memory is freed with the last reference to it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def eval_descriptor(
        self,
        coords: ArrayLike,
        cells: ArrayLike | None,
        atom_types: ArrayLike,
        fparam: ArrayLike | None = None,
        aparam: ArrayLike | None = None,
        mixed_type: bool = False,
        dtype: str = "native",
        **others: object,
    ) -> NDArray[Any]:
        """(frames, atoms, columns), in the model's original channels. "native" is float64."""
        if dtype not in _DTYPES:
            raise ValueError(f"dtype must be one of {list(_DTYPES)}, got {dtype!r}")
        batch = self._batch(coords, cells, atom_types, fparam, aparam, mixed_type, others)
        return np.asarray(describe_all(self.model._handle, batch, _DTYPES[dtype]).values)

    def _batch(
        self,
        coords: ArrayLike,
        cells: ArrayLike | None,
        atom_types: ArrayLike,
        fparam: ArrayLike | None,
        aparam: ArrayLike | None,
        mixed_type: bool,
        others: dict[str, object],
    ) -> Batch:
        for name, value in others.items():
            if value is not None:
                missing(f"the input {name}", "its models take only fparam and aparam")
        signature = self.model._signature
        return batch_of(signature, coords, cells, atom_types, fparam, aparam, mixed_type)

    def _evaluate(self, batch: Batch, rows: Mapping[str, tuple[int, ...]]) -> tuple[Floats, ...]:
        results = fill(library().dptab_evaluate_batch, self.model._handle, 1, batch, rows)[0]
        return tuple(results[name] for name in rows)

    def eval_embedding(self, *args: object, **others: object) -> NoReturn:
        missing("eval_embedding", "of a model's inner values it gives only eval_descriptor")

    def eval_fitting_last_layer(self, *args: object, **others: object) -> NoReturn:
        missing(
            "eval_fitting_last_layer", "of a model's inner values it gives only eval_descriptor"
        )

    def eval_typeebd(self) -> NoReturn:
        missing("eval_typeebd", "of a model's inner values it gives only eval_descriptor")

    def get_model_def_script(self) -> NoReturn:
        missing("get_model_def_script", "it keeps nothing about the training; see `dptab info`")

    def get_observed_types(self) -> NoReturn:
        missing("get_observed_types", "it keeps nothing about the training; see `dptab info`")

    def get_model_size(self) -> NoReturn:
        missing("get_model_size", "`dptab info` shows the sizes of the networks")

    def get_model(self) -> NoReturn:
        missing("get_model", "there is no TensorFlow or PyTorch object")

    def serialize(self) -> NoReturn:
        missing("serialize", "it reads models and does not write them")

    @property
    def deep_eval(self) -> NoReturn:
        missing("deep_eval", "there is no back end's object; the getters are on this one")

    @property
    def output_def(self) -> NoReturn:
        missing("output_def", "`model.predicts` says what the model gives")


def _class_for(predicts: Property) -> Any:  # noqa: ANN401
    # These modules import this one.
    from . import DeepDipole, DeepPolar, DeepPot

    return next(each for each in (DeepPot, DeepDipole, DeepPolar) if each._predicts == predicts)
