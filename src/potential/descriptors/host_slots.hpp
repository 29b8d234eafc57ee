#pragma once

// A descriptor's slots on a CPU. They are taken in tiles, so that vectors can run across the slots
// for the geometry, and across the functions for the tables.

#include "core/host_vector.hpp"
#include "potential/descriptors/tabulated_slots.hpp"

namespace dptab::potential::detail {

template <class Real>
class SlotTile {
 public:
  static constexpr int most = 64;

  /// The slots from `first` on, as far as `end`.
  DPTAB_HOST_INLINE SlotTile(const Slots<Real>& slots, const SwitchIn<Real> cutoff, int first,
                             int end)
      : slots_(slots), first_(first), count_(std::min(most, end - first)) {
    double d[3][most];
    for (int j = 0; j < round_up(count_, step); ++j) {
      const Neighbour other = slots.neighbour(first + j);
      for (int a = 0; a < 3; ++a) d[a][j] = other.d[a];
      types_[j] = other.type;
    }
    across_slots([&](int j) {
      const GeometryIn<Real> geometry(cutoff, d[0][j], d[1][j], d[2][j]);
      for (int a = 0; a < 3; ++a) d_[a][j] = geometry.d[a];
      inverse_r_[j] = geometry.inverse_r;
      inverse_[j] = geometry.inverse;
      sw_[j] = geometry.sw;
      sw_slope_[j] = geometry.sw_slope;
    });
  }

  int count() const { return count_; }
  DPTAB_HOST_INLINE WeightedSlot<Real> operator[](int j) const {
    return slots_.slot_of(first_ + j, types_[j], geometry(j));
  }

  /// As `Slots::write_gradient`, for a tile of neighbours. `derivatives(j, dE_dR, dE_dsw)` sets
  /// those.
  template <class Derivatives>
  DPTAB_HOST_INLINE void write_gradients(bool add, const Derivatives& derivatives) const {
    Real by[5][most];
    for (int j = 0; j < round_up(count_, step); ++j) {
      Pack<Real, 4> dE_dR{};
      Real dE_dsw = 0;
      if (j < count_) derivatives(j, dE_dR, dE_dsw);
      Real dE_draw[4];
      by[4][j] = slots_.unscale(types_[j], dE_dR, dE_draw) * dE_dsw;
      for (int c = 0; c < 4; ++c) by[c][j] = dE_draw[c];
    }
    across_slots([&](int j) {
      Real dE_dd[3] = {};
      geometry(j).chain({by[0][j], by[1][j], by[2][j], by[3][j]}, by[4][j], false, dE_dd);
      for (int a = 0; a < 3; ++a) by[a][j] = dE_dd[a];
    });
    double* gradient = slots_.gradient(first_);
    for (int j = 0; j < count_; ++j, gradient += 3) {
      for (int a = 0; a < 3; ++a) gradient[a] = add ? gradient[a] + by[a][j] : by[a][j];
    }
  }

 private:
  /// Loops of this fixed length need no remainders.
  static constexpr int step = 8;

  template <class Body>
  DPTAB_HOST_INLINE void across_slots(const Body& body) const {
    for (int first = 0; first < count_; first += step) {
      DPTAB_SIMD
      for (int j = first; j < first + step; ++j) body(j);
    }
  }

  DPTAB_HOST_INLINE GeometryIn<Real> geometry(int j) const {
    GeometryIn<Real> geometry;
    for (int a = 0; a < 3; ++a) geometry.d[a] = d_[a][j];
    geometry.inverse_r = inverse_r_[j];
    geometry.inverse = inverse_[j];
    geometry.sw = sw_[j];
    geometry.sw_slope = sw_slope_[j];
    return geometry;
  }

  const Slots<Real>& slots_;
  int first_;
  int count_;
  int types_[most];
  Real d_[3][most];
  Real inverse_r_[most];
  Real inverse_[most];
  Real sw_[most];
  Real sw_slope_[most];
};

/// `Quintic` for a vector of the functions in a slice of `Slice`.
template <class Real, int Bytes, int Slice>
struct Quintics {
  using Vector = HostVector<Real, Bytes>;

  /// For the functions from `first` on of the row at `start`.
  DPTAB_HOST_INLINE Quintics(const SlicedTables<Real>& table, int start, unsigned first)
      : at(table.values + start + (first / Slice * Slice * table.terms + first % Slice)) {}

  DPTAB_HOST_INLINE Vector a(int power) const { return load_vector<Bytes>(at + power * Slice); }

  DPTAB_HOST_INLINE Vector value(Real t) const {
    return a(0) + t * (a(1) + t * (a(2) + t * (a(3) + t * (a(4) + t * a(5)))));
  }

  /// Even and odd terms apart: chains short enough for a CPU to overlap.
  DPTAB_HOST_INLINE void evaluate(Real t, Vector& value, Vector& slope) const {
    const Real t2 = t * t;
    const Vector p2 = a(2) + t2 * a(4);
    const Vector p3 = a(3) + t2 * a(5);
    const Vector odd = a(1) + t2 * p3;
    value = (a(0) + t2 * p2) + t * odd;
    slope = odd + (t + t) * ((p2 + t2 * a(4)) + t * (p3 + t2 * a(5)));
  }

  const Real* at;
};

}  // namespace dptab::potential::detail
