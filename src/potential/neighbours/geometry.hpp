#pragma once

// The environment matrix of one pair and its derivative.

#include <cfloat>
#include <dptab/potential/model.hpp>

#include "core/device_math.hpp"
#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// The function sw, which takes a neighbour's weight from 1 at `start` to 0 at the cutoff.
template <class Real>
struct SwitchIn {
  Real start;
  Real inverse_width;
  Real protection;
  Real gate_radius;  ///< as `Descriptor` has it, or negative if the gate is sw itself
  /// In float, a hard cutoff has no `inverse_width`, and is decided in double at this r².
  double step_squared;

  KOKKOS_FORCEINLINE_FUNCTION bool has_gate_radius() const { return gate_radius >= 0; }
};
using Switch = SwitchIn<double>;

inline Switch switch_of(const Descriptor& d) {
  double start = d.rcut_smth;
  double end = d.rcut;
  double width = end - start;
  if (d.float32_switch) {
    start = static_cast<float>(start);
    end = static_cast<float>(end);
    width = static_cast<float>(end - start);
  }
  const double gate_radius = d.gate_radius.value_or(-1);
  if (width > 0) return {start, 1 / width, d.env_protection, gate_radius, 0};
  // A hard cutoff is a step, placed so that a pair at the very cutoff is out however r is rounded.
  return {end * (1 - 4 * DBL_EPSILON), 1e200, d.env_protection, gate_radius, 0};
}

template <class Real>
SwitchIn<Real> switch_in(const Descriptor& d) {
  const Switch s = switch_of(d);
  const bool too_steep = std::is_same_v<Real, float> && s.inverse_width > 1e30;
  return {static_cast<Real>(s.start), too_steep ? 0 : static_cast<Real>(s.inverse_width),
          static_cast<Real>(s.protection), static_cast<Real>(s.gate_radius), s.start * s.start};
}

template <class Real>
struct GeometryIn {
  Real d[3];
  Real inverse_r;
  Real inverse;  ///< of r + protection
  Real sw;
  Real sw_slope;

  GeometryIn() = default;
  KOKKOS_FORCEINLINE_FUNCTION GeometryIn(const SwitchIn<Real>& s, double x, double y, double z)
      : d{static_cast<Real>(x), static_cast<Real>(y), static_cast<Real>(z)} {
    const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    inverse_r = inverse_sqrt(r2);
    const Real r = r2 * inverse_r;
    inverse = s.protection == 0 ? inverse_r : 1 / (r + s.protection);
    const Real along = (r - s.start) * s.inverse_width;
    Real u = along < 0 ? 0 : along > 1 ? 1 : along;
    if constexpr (std::is_same_v<Real, float>) {
      if (s.inverse_width == 0) u = x * x + y * y + z * z > s.step_squared ? 1 : 0;
    }
    // Factored, so that it keeps its digits and its sign next to the cutoff.
    const Real v = 1 - u;
    sw = v * v * v * (1 + u * (3 + 6 * u));
    sw_slope = -30 * u * u * v * v * s.inverse_width;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real radial() const { return sw * inverse; }
  KOKKOS_FORCEINLINE_FUNCTION Real raw(int c) const {
    return c == 0 ? radial() : radial() * inverse * d[c - 1];
  }

  /// The factor on the strip network of a gated descriptor.
  KOKKOS_FORCEINLINE_FUNCTION Real gate(const SwitchIn<Real>& s) const {
    if (!s.has_gate_radius()) return sw;
    const Real rest = gate_rest(s);
    return 1 - rest * rest * rest;
  }

  /// With a gate radius, the gate is a function of `radial` alone, and this is its derivative.
  KOKKOS_FORCEINLINE_FUNCTION Real gate_slope(const SwitchIn<Real>& s) const {
    const Real rest = gate_rest(s);
    return 3 * rest * rest * s.gate_radius;
  }

  /// Sets or adds to `gradient` the dE/dd that follows from dE/draw and dE/dsw.
  template <class Sum>
  KOKKOS_FORCEINLINE_FUNCTION void chain(const Real (&dE_draw)[4], Real dE_dsw, bool add,
                                         Sum* gradient) const {
    const Real projected = dE_draw[1] * d[0] + dE_draw[2] * d[1] + dE_draw[3] * d[2];
    const Real dE_dr = dE_dsw * sw_slope + dE_draw[0] * inverse * (sw_slope - radial()) +
                       projected * inverse * inverse * (sw_slope - 2 * radial());
    DPTAB_UNROLL
    for (int a = 0; a < 3; ++a) {
      const Real value = dE_dr * inverse_r * d[a] + dE_draw[a + 1] * radial() * inverse;
      gradient[a] = add ? gradient[a] + value : value;
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Real gate_rest(const SwitchIn<Real>& s) const {
    const Real rest = 1 - s.gate_radius * radial();
    return rest > 0 ? rest : 0;
  }
};
using Geometry = GeometryIn<double>;

}  // namespace dptab::potential::detail
