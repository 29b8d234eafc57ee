#pragma once

// The small matrix products between a centre's moments and its features, on a CPU.

#include "core/host_vector.hpp"
#include "potential/descriptors/se_a/host_loops.hpp"

namespace dptab::potential::detail {

/// Takes `Width` directions of the axis at a time, which must divide every row of the products.
template <class Real, int Width>
class HostMoments {
  static constexpr int bytes = Width * sizeof(Real);
  using Vector = HostVector<Real, bytes>;

 public:
  DPTAB_HOST_INLINE HostMoments(const SeAArrays<Real>& arrays, Index centre, const Reach* reach)
      : d_(arrays.d),
        reach_(reach),
        pitch_(arrays.moment_count()),
        p_(arrays.kept_moments(centre)),
        q_(p_ + d_.functions),
        columns_(arrays.columns(centre)),
        shares_(arrays.axis_channels(centre)),
        rows_(arrays.product_rows(centre)) {}

  /// From P, fills in Q and the features.
  DPTAB_HOST_INLINE void write_columns() const {
    sum_columns(q_, pitch_, [&](int k, int l) { return shares_ + k * d_.axis + l; });
    for (int l = 0; l < d_.axis; l += Width) {
      Vector q[4];
      for (int c = 0; c < 4; ++c) q[c] = load_vector<bytes>(q_ + c * pitch_ + l);
      each_function([&](int k) {
        if (l >= rows_[k].count) return;
        store_vector(columns_ + rows_[k].first + l,
                     p(0, k) * q[0] + p(1, k) * q[1] + p(2, k) * q[2] + p(3, k) * q[3]);
      });
    }
    for (int part = 0; part < d_.parts; ++part)
      std::fill(columns_ + reach_[part].first_zero_column, columns_ + reach_[part].end_column, 0);
  }

  /// From dE/dD in place of the features, gives dE/dP of the functions within reach.
  template <class Rows>
  DPTAB_HOST_INLINE void differentiate(Rows& dE_dP) const {
    static constexpr Real zeros[Width] = {};
    const auto dE_dD = [&](int k, int l) {
      return l < rows_[k].count ? columns_ + rows_[k].first + l : zeros;
    };
    Real dE_dQ[4 * max_tabulated_channels];
    sum_columns(dE_dQ, d_.axis, dE_dD);
    each_function([&](int k) {
      Vector sums[4] = {};
      for (int l = 0; l < d_.axis; l += Width) {
        const Vector direct = load_vector<bytes>(dE_dD(k, l));
        const Vector shares = load_vector<bytes>(shares_ + k * d_.axis + l);
        for (int c = 0; c < 4; ++c) {
          sums[c] += direct * load_vector<bytes>(q_ + c * pitch_ + l) +
                     shares * load_vector<bytes>(dE_dQ + c * d_.axis + l);
        }
      }
      for (int c = 0; c < 4; ++c) dE_dP[c][k] = sum_of_lanes<Real>(sums[c]);
    });
  }

 private:
  Real p(int c, int k) const { return p_[c * pitch_ + k]; }

  template <class Body>
  DPTAB_HOST_INLINE void each_function(const Body& body) const {
    for (int part = 0; part < d_.parts; ++part) {
      const int first = d_.first_function[part];
      const int end = first + reach_[part].functions;
      for (int k = first; k < end; ++k) body(k);
    }
  }

  /// to[c, l] = the sum over k of P[c, k] times the entry at `matrix(k, l)`.
  template <class Matrix>
  DPTAB_HOST_INLINE void sum_columns(Real* to, int pitch, const Matrix& matrix) const {
    for (int l = 0; l < d_.axis; l += Width) {
      Vector sums[4] = {};
      each_function([&](int k) {
        const Vector entries = load_vector<bytes>(matrix(k, l));
        for (int c = 0; c < 4; ++c) sums[c] += p(c, k) * entries;
      });
      for (int c = 0; c < 4; ++c) store_vector(to + c * pitch + l, sums[c]);
    }
  }

  const TabulatedDescriptor<Real>& d_;
  const Reach* reach_;
  int pitch_;  ///< the moments are laid out (4, pitch)
  Real* p_;
  Real* q_;
  Real* columns_;
  const Real* shares_;
  const ProductRow* rows_;
};

}  // namespace dptab::potential::detail
