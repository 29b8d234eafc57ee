#pragma once

#include "potential/descriptors/plain_atom.hpp"
#include "potential/tensors/contraction.hpp"

namespace dptab::potential::detail {

/// A model as the plain form's kernel sees it.
struct PlainModel {
  int descriptor_count;
  const PlainDescriptor* descriptors;
  const PlainNetwork* fitting;  ///< (types)
  int descriptor_columns;
  int widest_embedding;  ///< of any layer
  PlainLayout layout;
  TensorContraction tensor;
  unsigned has_axis;      ///< a bit for each descriptor
  Index first_direction;  ///< where a tensor's Q starts, counted from the fitting input
};

PlainModel upload_plain_model(const Model& model, const TypeSet& in_use, Uploader& uploader);

}  // namespace dptab::potential::detail
