#pragma once

// The end of the plain form for a tensor model. A whole team calls each function, and each ends in
// a barrier.

#include "potential/descriptors/plain_atom.hpp"
#include "potential/tensors/contraction.hpp"

namespace dptab::potential::detail {

/// After the `forward` of a descriptor with an axis, appends its channels to `q` (channels, 3).
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void append_directions(const PlainAtom<Team>& atom, Duals<Team>& q) {
  const int channels = atom.d.channels;
  atom.each(3 * channels,
            [&](int i) { q.set(i, atom.per_kind[(1 + i % 3) * channels + i / 3].value, 0); });
  q = q + 3 * channels;
}

/// The fitting input is at `values`, and the layers follow it.
template <class Team>
KOKKOS_FUNCTION void fit_tensor(const Team& team, const TensorContraction& contraction, int type,
                                const PlainNetwork& network, Duals<Team> values,
                                const Duals<Team>& q, double* tensor) {
  for (int i = 0; i < network.count; ++i) {
    const Duals<Team> next = values + network.layers[i].inputs;
    apply_layer<false>(team, network.layers[i], values, 1, next);
    values = next;
  }
  if (team.wave() == 0) {
    contraction.write(
        team, type, [&](int i) { return values[i].value; },
        [&](int axis, int m) { return q[3 * m + axis].value; }, tensor);
  }
  team.barrier();
}

}  // namespace dptab::potential::detail
