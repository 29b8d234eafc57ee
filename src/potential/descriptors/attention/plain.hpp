#pragma once

#include "potential/descriptors/attention/by_products.hpp"
#include "potential/descriptors/attention/contraction.hpp"
#include "potential/descriptors/plain_atom.hpp"

namespace dptab::potential::detail {

/// The plain form's constants, and where its arrays start in `PlainAtom::for_attention`, in
/// doubles.
struct PlainAttention {
  AttentionRules rules;
  const ProductLayer<double>* layers;
  Contraction<double> contraction;
  Index size = 0;
  Index temporary, kept, slots, states, gradient, notes, moments;

  PlainAttention(const Descriptor& d, Uploader& uploader)
      : rules(rules_of(d)),
        layers(upload_product_layers<double>(d, uploader)),
        contraction(Contraction<double>::upload(d, uploader)) {
    const Index rows = detail::slots(d);
    const ProductSizes sizes(rules, rows);
    const auto add = [&](Index count) { return (size += count) - count; };
    temporary = add(sizes.temporary());
    kept = add(rules.layers * sizes.kept_by_layer());
    slots = add(rows * Index{sizeof(AttentionSlot) / sizeof(double)});
    states = add((rules.layers + 1) * rows * rules.channels);
    gradient = add(rows * rules.channels);
    notes = add(rules.layers * rows * Index{sizeof(RowNotes<double>) / sizeof(double)});
    moments = add(Index{8} * rules.channels);
  }
};

/// Every slot has a row of its own here, padding too.
template <class Team>
struct PlainSeAtten {
  const PlainAtom<Team>& a;
  const PlainAttention& p = *a.attention;
  double* own = reinterpret_cast<double*>(a.for_attention.data);
  AtomRows<double> rows{a.d.slots,
                        a.d.slots,
                        a.d.channels,
                        reinterpret_cast<AttentionSlot*>(own + p.slots),
                        own + p.states,
                        own + p.gradient,
                        reinterpret_cast<RowNotes<double>*>(own + p.notes)};

  /// Leaves in the workspace what `backward` needs; `with_features` writes the columns too.
  KOKKOS_FORCEINLINE_FUNCTION void forward(bool with_features) const {
    const int channels = a.d.channels;
    a.embed_blocks(a.type, 0);
    a.each(a.d.slots, [&](int j) {
      rows.slots[j] = {{}, a.gates[j].value, 1, {}, 0};
      for (int c = 0; c < 4; ++c) rows.slots[j].r[c] = a.r[4 * j + c].value;
      for (int m = 0; m < channels; ++m)
        rows.states[j * channels + m] = a.g[j * channels + m].value * a.scale(j, m);
    });
    layers().forward();
    p.contraction.forward(a.team, rows, own + p.moments, [&](int i, double value) {
      if (with_features) a.features.set(i, value, 1);
    });
    a.each(4 * channels, [&](int i) { a.per_kind.set(i, own[p.moments + i], 0); });
  }

  /// From dE/dD to dE/dR and dE/dgate.
  KOKKOS_FORCEINLINE_FUNCTION void backward() const {
    const int channels = a.d.channels;
    p.contraction.backward(a.team, rows, own + p.moments,
                           [&](int i) { return a.features[i].slope; });
    a.team.barrier();
    layers().backward();
    a.each(a.d.slots, [&](int j) {
      AttentionSlot slot = rows.slots[j];
      for (int m = 0; m < channels; ++m) {
        const Dual g = a.g[j * channels + m];
        slot.dE_dr[0] += rows.gradient[j * channels + m] * g.slope * a.scale(j, m);
        slot.dE_dgate += rows.gradient[j * channels + m] * g.value * a.strip(j, m);
      }
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) a.dE_dR.set(4 * j + c, slot.dE_dr[c], 0);
      a.gates.set(j, slot.gate, slot.dE_dgate);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION LayersByProducts<Team, double> layers() const {
    return {a.team, p.rules, p.layers, rows, own + p.kept, own + p.temporary};
  }
};

}  // namespace dptab::potential::detail
