"""Dipole models."""

from .deep_tensor import DeepTensor


class DeepDipole(DeepTensor):
    """Its tensors have 3 components."""

    _predicts = "dipole"
    output_tensor_name = "dipole"
