#pragma once

#include "potential/descriptors/plain_atom.hpp"

namespace dptab::potential::detail {

template <class Team>
struct PlainSeA {
  const PlainAtom<Team>& a;

  /// Leaves in the workspace what `backward` needs; `with_features` writes the columns too.
  KOKKOS_FORCEINLINE_FUNCTION void forward(bool with_features) const {
    const int channels = a.d.channels;
    const int axis = a.d.axis;
    const Duals<Team> moments = a.per_kind;
    a.embed_blocks(a.type, 0);
    a.each(4 * channels, [&](int i) {
      const int c = i / channels;
      const int m = i % channels;
      double sum = 0;
      for (int j = 0; j < a.d.slots; ++j) {
        const double g = a.g[j * channels + m].value * a.scale(j, m);
        sum += g * a.r[4 * j + c].value;
      }
      moments.set(i, sum / a.d.divisor, 0);
    });
    a.each(with_features ? channels * axis : 0, [&](int i) {
      double sum = 0;
      for (int c = 0; c < 4; ++c)
        sum += moments[c * channels + i / axis].value * moments[c * channels + i % axis].value;
      a.features.set(i, sum, 1);
    });
  }

  /// From dE/dD to dE/dR and dE/dgate.
  KOKKOS_FORCEINLINE_FUNCTION void backward() const {
    const int channels = a.d.channels;
    const int axis = a.d.axis;
    const Duals<Team> dE_dB = a.per_kind + 4 * channels;
    a.each(4 * channels, [&](int i) {
      const int m = i % channels;
      const Duals<Team> b = a.per_kind + (i - m);
      double sum = 0;
      for (int l = 0; l < axis; ++l) sum += a.features[m * axis + l].slope * b[l].value;
      for (int k = 0; m < axis && k < channels; ++k)
        sum += a.features[k * axis + m].slope * b[k].value;
      dE_dB.set(i, sum / a.d.divisor, 0);
    });
    a.each(a.d.slots, [&](int j) {
      const Dual r[4] = {a.r[4 * j], a.r[4 * j + 1], a.r[4 * j + 2], a.r[4 * j + 3]};
      const double gate = a.gates[j].value;
      const double factor = a.d.strip_factor(gate);
      double dE_dR[4] = {};
      double dE_dgate = 0;
      for (int m = 0; m < channels; ++m) {
        const Dual g = a.g[j * channels + m];
        const double strip = a.strip(j, m);
        double dE_dg = 0;
        DPTAB_UNROLL
        for (int c = 0; c < 4; ++c) {
          const double weight = dE_dB[c * channels + m].value;
          dE_dg += weight * r[c].value;
          dE_dR[c] += weight * g.value * (1 + factor * strip);
        }
        dE_dR[0] += dE_dg * g.slope * (1 + factor * strip);
        dE_dgate += dE_dg * g.value * strip;
      }
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) a.dE_dR.set(4 * j + c, dE_dR[c], 0);
      a.gates.set(j, gate, dE_dgate);
    });
  }
};

}  // namespace dptab::potential::detail
