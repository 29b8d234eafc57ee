#pragma once

// A dipole or a polarizability from a fitting net's outputs, as `TensorFitting` defines them.

#include <dptab/potential/model.hpp>

#include "core/run.hpp"
#include "core/uploader.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

struct TensorContraction {
  int size;            ///< of the tensor, or 0 for an energy model
  int channels;        ///< of Q
  int outputs;         ///< of the fitting nets: `channels`, or its square
  const double* bias;  ///< (types, outputs), or null
  const double* scale;
  const double* shift;

  /// Writes a centre's tensor, from the net's `y(output)` and from `q(axis, channel)`. A whole wave
  /// calls it.
  template <class Team, class Outputs, class Rows>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Team& team, int type, const Outputs& y,
                                         const Rows& q, double* tensor) const {
    const auto biased = [&](int i) {
      return y(i) + (bias != nullptr ? bias[Index{type} * outputs + i] : 0);
    };
    const bool diagonal = outputs == channels;
    double sums[3][3] = {};
    for (int n = team.lane(); n < channels; n += Team::wave_size) {
      double column[3] = {};  // of Q S
      for (int m = diagonal ? n : 0; m < (diagonal ? n + 1 : channels); ++m) {
        // The result is made symmetric, so the matrix is read in the order that suits the memory.
        const double s = biased(diagonal               ? n
                                : Team::wave_size == 1 ? n * channels + m
                                                       : m * channels + n);
        DPTAB_UNROLL
        for (int a = 0; a < 3; ++a) column[a] += q(a, m) * s;
      }
      DPTAB_UNROLL
      for (int i = 0; i < 9; ++i)
        sums[i / 3][i % 3] += column[i / 3] * (size == 3 ? 1 : q(i % 3, n));
    }
    DPTAB_UNROLL
    for (int i = 0; i < 9; ++i) sums[i / 3][i % 3] = wave_reduce(team, sums[i / 3][i % 3], Sum{});
    if (team.lane() != 0) return;
    DPTAB_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (size == 3) tensor[a] = sums[a][0];
      DPTAB_UNROLL
      for (int b = 0; b < 3; ++b) {
        if (size == 9)
          tensor[3 * a + b] =
              scale[type] * (sums[a][b] + sums[b][a]) / 2 + (a == b ? shift[type] : 0);
      }
    }
  }
};

inline TensorContraction upload_contraction(const Model& model, Uploader& uploader) {
  const TensorFitting& tensor = model.fitting.tensor;
  return {model.tensor_size(),
          tensor_channels(model),
          fitting_outputs(model),
          uploader.put("dptab::tensor::bias", tensor.output_bias),
          uploader.put("dptab::tensor::scale", tensor.scale),
          uploader.put("dptab::tensor::shift", tensor.shift)};
}

}  // namespace dptab::potential::detail
