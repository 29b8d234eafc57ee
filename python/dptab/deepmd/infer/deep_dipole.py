"""Dipole models."""

from .deep_tensor import DeepTensor


class DeepDipole(DeepTensor):
    _components = 3
    _predicts = "dipole"
    output_tensor_name = "dipole"
