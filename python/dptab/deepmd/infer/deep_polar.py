"""Polarizability models."""

from .deep_tensor import DeepTensor


class DeepPolar(DeepTensor):
    """Its tensors have 9 components."""

    _predicts = "polarizability"
    output_tensor_name = "polar"
