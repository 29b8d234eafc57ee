"""Polarizability models."""

from .deep_tensor import DeepTensor


class DeepPolar(DeepTensor):
    _components = 9
    _predicts = "polarizability"
    output_tensor_name = "polar"
