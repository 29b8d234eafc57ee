#pragma once

#include "potential/descriptors/plain_atom.hpp"

namespace dptab::potential::detail {

template <class Team>
struct PlainSeE3Tebd {
  const PlainAtom<Team>& a;

  /// The embeddings of all pairs would not fit the workspace, so `backward` computes them again.
  KOKKOS_FORCEINLINE_FUNCTION void forward(bool with_features) const {
    if (!with_features) return;
    const Environment& d = a.d;
    a.each(d.channels, [&](int m) { a.features.set(m, 0, 1); });
    each_slot_with_its_pairs([&](int j, const SlotValues& own) {
      a.each(d.channels, [&](int m) {
        double sum = 0;
        for (int k = 0; k < d.slots; ++k) {
          const double scale = 1 + d.strip_factor(own.gate * a.gates[k].value) * strip(j, k, m);
          sum += a.inputs[k].value * a.g[k * d.channels + m].value * scale;
        }
        a.features.set(m, a.features[m].value + sum / d.slots / d.slots, 1);
      });
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void backward() const {
    const Environment& d = a.d;
    each_slot_with_its_pairs([&](int j, const SlotValues& own) {
      // Each pair adds to slot k at once, and leaves its two derivatives in `inputs` for slot j.
      a.each(d.slots, [&](int k) {
        const double q = a.inputs[k].value;
        const double gates = d.strip_factor(own.gate * a.gates[k].value);
        double dE_dq = 0;
        double dE_dgates = 0;
        for (int m = 0; m < d.channels; ++m) {
          const Dual g = a.g[k * d.channels + m];
          const double dE_dterm = a.features[m].slope / d.slots / d.slots;
          dE_dq += dE_dterm * (g.value + q * g.slope) * (1 + gates * strip(j, k, m));
          dE_dgates += dE_dterm * q * g.value * strip(j, k, m);
        }
        for (int c = 1; c < 4; ++c) add_to_slot(k, c, dE_dq * own.r[c]);
        add_to_slot(k, 0, dE_dgates * own.gate);
        a.inputs.set(k, dE_dq, dE_dgates);
      });
      a.each(4, [&](int c) {
        double sum = 0;
        for (int k = 0; k < d.slots; ++k)
          sum += c == 0 ? a.inputs[k].slope * a.gates[k].value
                        : a.inputs[k].value * a.r[4 * k + c].value;
        add_to_slot(j, c, sum);
      });
    });
  }

  /// Adds to the derivative by an angular component or, for c = 0, by the gate.
  KOKKOS_FORCEINLINE_FUNCTION void add_to_slot(int slot, int c, double term) const {
    if (c > 0) return a.dE_dR.set(4 * slot + c, a.dE_dR[4 * slot + c].value + term, 0);
    const Dual gate = a.gates[slot];
    a.gates.set(slot, gate.value, gate.slope + term);
  }

  KOKKOS_FORCEINLINE_FUNCTION double strip(int j, int k, int m) const {
    return a.d.strips == nullptr ? 0 : a.d.strip_of(a.type_of(j), a.type_of(k))[m];
  }

  /// Calls `body(j, its values)` with the pairs (j, k) embedded, unless slot j has no direction.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_slot_with_its_pairs(const Body& body) const {
    for (int j = 0; j < a.d.slots; ++j) {
      const SlotValues own{{0, a.r[4 * j + 1].value, a.r[4 * j + 2].value, a.r[4 * j + 3].value},
                           a.gates[j].value};
      if (own.r[1] == 0 && own.r[2] == 0 && own.r[3] == 0) continue;
      a.each(a.d.slots, [&](int k) {
        double q = 0;
        for (int c = 1; c < 4; ++c) q += own.r[c] * a.r[4 * k + c].value;
        a.inputs.set(k, q, 1);
      });
      if (a.d.vectors.inputs > 0) {
        a.embed_with_types([&](int k) { return Pack<int, 2>{{a.type_of(j), a.type_of(k)}}; });
      } else {
        a.embed_blocks(0, 0);
      }
      body(j, own);
    }
    // The gates of the last slots have just been read, and the caller may write them.
    a.team.barrier();
  }
};

}  // namespace dptab::potential::detail
