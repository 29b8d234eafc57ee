#pragma once

#include "potential/descriptors/tabulated_slots.hpp"

namespace dptab::potential::detail {

/// What the kernels of se_e2_a and se_atten_v2 work on. The moments P[:, k] are the sums over the
/// slots of R times function k, Q[:, l] are those of the axis, and the features are
/// D[k, l] = P[:, k] · Q[:, l], for as many l as row k of the products has.
template <class Real>
struct SeAArrays {
  TabulatedDescriptor<Real> d;
  Chunk chunk;
  Features<Real> features;
  Real* kept;  ///< (centres, 4, moment_count): the moments, for the way back

  /// The columns of P, which come first, and of Q.
  KOKKOS_FORCEINLINE_FUNCTION int moment_count() const { return d.functions + d.axis; }
  KOKKOS_FORCEINLINE_FUNCTION Real* kept_moments(Index centre) const {
    return kept + centre * 4 * moment_count();
  }
  KOKKOS_FORCEINLINE_FUNCTION Real* columns(Index centre) const {
    return features.values + centre * features.columns + d.first_column;
  }
  KOKKOS_FORCEINLINE_FUNCTION const Real* axis_channels(Index centre) const {
    return d.axis_channels + chunk.type(centre) * d.functions_stride * d.axis;
  }
  KOKKOS_FORCEINLINE_FUNCTION const ProductRow* product_rows(Index centre) const {
    return d.product_rows + chunk.type(centre) * d.functions_stride;
  }
};

}  // namespace dptab::potential::detail
