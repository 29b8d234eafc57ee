#pragma once

#include <dptab/core/array_ref.hpp>

#include "core/uploader.hpp"
#include "potential/dense/activation.hpp"

namespace dptab::potential::detail {

/// A layer in the device's memory.
template <class Real>
struct DeviceLayer {
  /// Every array has this many values more than it needs, so that whole vectors can be loaded.
  static constexpr int overread = 8;

  int inputs;
  int outputs;
  int skip_copies;
  LayerActivation<Real> activation;
  const Real* weights;  ///< (inputs, outputs)
  /// (outputs, inputs), for the way back. A BLAS may add in any order when it transposes a factor.
  const Real* transposed;
  const Real* bias;
  const Real* timestep;
};

/// Uploads `values` as `Real`, with the overread of a layer's arrays.
template <class Real>
const Real* put_as(Uploader& uploader, const char* label, const std::vector<double>& values) {
  std::vector<Real> converted(values.begin(), values.end());
  converted.resize(values.size() + DeviceLayer<Real>::overread);
  return uploader.put(label, converted);
}

/// With `vector_bytes`, both matrices are laid out by `in_panels`.
template <class Real>
std::vector<DeviceLayer<Real>> upload_layers(const std::vector<Layer>& layers, Uploader& uploader,
                                             int vector_bytes = 0);

/// With rows this wide, each layer's values start on a 128-byte line, whatever the number of rows.
constexpr Index padded_width(Index width) { return (width + 31) / 32 * 32; }

/// The values that one row keeps for the way back: each layer's outputs and slopes.
template <class Real>
Index workspace_per_row(const std::vector<DeviceLayer<Real>>& layers) {
  Index values = 0;
  for (const DeviceLayer<Real>& layer : layers) values += 2 * padded_width(layer.outputs);
  return values;
}

}  // namespace dptab::potential::detail
