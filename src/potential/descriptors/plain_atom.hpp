#pragma once

// What the kinds' plain forms share. In those a whole team evaluates one descriptor of one centre,
// slot by slot as the formulas have it.

#include "potential/dense/plain_network.hpp"
#include "potential/descriptors/environment.hpp"

namespace dptab::potential::detail {

struct PlainAttention;

struct PlainDescriptor {
  Family family;
  Environment environment;
  const PlainNetwork* networks;     ///< (types, types): by centre and block, or by two blocks
  const PlainAttention* attention;  ///< or null
};

/// Where the parts of a team's workspace start, in `Dual`s.
struct PlainLayout {
  Index size = 0;
  Index per_buffer;   ///< (slots, widest embedding)
  Index environment;  ///< (slots, 4): R
  Index dE_dR;
  Index gates;      ///< (slots): the gate, and dE/dgate
  Index types;      ///< (slots)
  Index inputs;     ///< (slots): of the embeddings
  Index embedded;   ///< a buffer for their outputs, followed by two spare ones
  Index per_kind;   ///< (8, widest embedding); a kind with an axis starts it with its moments
  Index attention;  ///< for the attention layers, which lay it out
  Index fitting;    ///< the fitting input, followed by the outputs of each layer

  PlainLayout(Index slots, Index widest_embedding, Index attention_values, Index fitting_values)
      : per_buffer(slots * widest_embedding),
        environment(add(4 * slots)),
        dE_dR(add(4 * slots)),
        gates(add(slots)),
        types(add(slots)),
        inputs(add(slots)),
        embedded(add(3 * per_buffer)),
        per_kind(add(8 * widest_embedding)),
        attention(add((attention_values + 1) / 2)),
        fitting(add(fitting_values)) {}

 private:
  Index add(Index count) { return (size += count) - count; }
};

/// One descriptor of one centre. Every function that writes ends in a barrier.
template <class Team>
struct PlainAtom {
  const Team& team;
  const Environment& d;
  const PlainNetwork* networks;
  const PlainAttention* attention;
  const Chunk& chunk;
  Index centre;
  int type;
  Index per_buffer;
  Duals<Team> r, dE_dR, gates, types, inputs, g, per_kind, for_attention;
  Duals<Team> features;  ///< the descriptor's columns, with dE/dD as their slopes on the way back
  bool& beyond_stored_tables;  ///< known to thread 0

  KOKKOS_FORCEINLINE_FUNCTION PlainAtom(const Team& own_team, const PlainDescriptor& descriptor,
                                        const Chunk& own_chunk, Index index,
                                        const Duals<Team>& workspace, const PlainLayout& layout,
                                        bool& beyond)
      : team(own_team),
        d(descriptor.environment),
        networks(descriptor.networks),
        attention(descriptor.attention),
        chunk(own_chunk),
        centre(index),
        type(chunk.type(centre)),
        per_buffer(layout.per_buffer),
        r(workspace + layout.environment),
        dE_dR(workspace + layout.dE_dR),
        gates(workspace + layout.gates),
        types(workspace + layout.types),
        inputs(workspace + layout.inputs),
        g(workspace + layout.embedded),
        per_kind(workspace + layout.per_kind),
        for_attention(workspace + layout.attention),
        features(workspace + (layout.fitting + d.first_column)),
        beyond_stored_tables(beyond) {}

  /// Shares `body(i)`, for i below `count`, among the team.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    for (int i = team.rank(); i < count; i += team.size()) body(i);
    team.barrier();
  }

  /// Neighbour j's slot, or -1. The list that a hybrid shares may be one block for all types.
  KOKKOS_FORCEINLINE_FUNCTION int slot_of(int j) const {
    const Neighbour* all = chunk.neighbours_of(centre);
    if (chunk.blocks == d.blocks) return d.slot_of(all[j]);
    int position = 0;
    for (int k = 0; k < j; ++k) position += all[k].type == all[j].type ? 1 : 0;
    return d.slot_of(all[j], position);
  }

  KOKKOS_FORCEINLINE_FUNCTION int type_of(int slot) const {
    return static_cast<int>(types[slot].value);
  }

  /// Fills in R, the gates and the types, makes R[0] the inputs, and clears the derivatives.
  KOKKOS_FORCEINLINE_FUNCTION void fill_slots() const {
    const auto set = [&](int slot, const Neighbour* other) {
      const SlotValues values = d.values(type, slot, other);
      for (int c = 0; c < 4; ++c) {
        r.set(4 * slot + c, values.r[c], 0);
        dE_dR.set(4 * slot + c, 0, 0);
      }
      inputs.set(slot, values.r[0], 1);
      gates.set(slot, values.gate, 0);
      types.set(slot, other != nullptr ? other->type : d.padding_type(chunk, centre, slot), 0);
    };
    each(d.slots, [&](int slot) { set(slot, nullptr); });
    each(chunk.count(centre), [&](int j) {
      const Neighbour other = chunk.neighbours_of(centre)[j];
      if (const int slot = slot_of(j); slot >= 0) set(slot, &other);
    });
    const int own_columns = d.channels * (d.axis > 0 ? d.axis : 1);
    for (int i = team.rank(); i < d.vectors.columns; i += team.size())
      features.set(own_columns + i, d.vectors.input(type, type, i), 1);
    if (d.vectors.columns > 0) team.barrier();
  }

  /// In concat mode: embeds each slot's input into `g`, followed by the vectors of the two types in
  /// `pair(slot)`.
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION void embed_with_types(const Pair& pair) const {
    // The first layer writes the first spare buffer, so the second is free until then.
    const Duals<Team> rows = g + 2 * per_buffer;
    const int width = 1 + d.vectors.inputs;
    each(d.slots, [&](int slot) {
      const Pack<int, 2> both = pair(slot);
      rows.set(slot * width, inputs[slot].value, 1);
      for (int i = 1; i < width; ++i)
        rows.set(slot * width + i, d.vectors.input(both[0], both[1], i - 1), 0);
    });
    embed(team, networks[0], rows, d.slots, d.channels, g, g + per_buffer, per_buffer);
  }

  /// Embeds the inputs of the slots from `begin` on into `g`, with the networks for `first`, a
  /// centre's type or a block, and each slot's block.
  KOKKOS_FORCEINLINE_FUNCTION void embed_blocks(int first, int begin) const {
    if (d.vectors.inputs > 0)
      return embed_with_types([&](int slot) { return Pack<int, 2>{{type_of(slot), first}}; });
    for (int block = 0; block < d.blocks; ++block) {
      const int slot = d.first_slot[block] > begin ? d.first_slot[block] : begin;
      const int count = d.first_slot[block + 1] - slot;
      if (count <= 0) continue;
      const PlainNetwork& network = networks[first * d.types + block];
      const Duals<Team> outputs = g + Index{slot} * d.channels;
      if (network.table != nullptr) {
        beyond_stored_tables |= look_up(team, *network.table, inputs + slot, count, outputs);
      } else {
        embed(team, network, inputs + slot, count, d.channels, outputs, g + per_buffer, per_buffer);
      }
    }
  }

  /// The strip network's result for a slot and a channel; 0 without a gate.
  KOKKOS_FORCEINLINE_FUNCTION double strip(int slot, int m) const {
    return d.strips == nullptr ? 0 : d.strip_of(type, type_of(slot))[m];
  }

  /// What a slot's embedding is multiplied by; 1 without a gate.
  KOKKOS_FORCEINLINE_FUNCTION double scale(int slot, int m) const {
    return 1 + d.strip_factor(gates[slot].value) * strip(slot, m);
  }

  /// Turns dE/dR and dE/dgate into the chunk's dE/dd.
  KOKKOS_FORCEINLINE_FUNCTION void write_gradients(bool add) const {
    if (d.cutoff.has_gate_radius()) {
      each(chunk.count(centre), [&](int j) {
        const Neighbour other = chunk.neighbours_of(centre)[j];
        const int slot = slot_of(j);
        if (slot < 0) return;
        double dE_dR0 = dE_dR[4 * slot].value;
        Dual gate = gates[slot];
        d.move_gate(type, slot, other, dE_dR0, gate.slope);
        dE_dR.set(4 * slot, dE_dR0, 0);
        gates.set(slot, gate.value, gate.slope);
      });
    }
    each(chunk.count(centre), [&](int j) {
      const Neighbour other = chunk.neighbours_of(centre)[j];
      d.write_gradient(
          type, slot_of(j), other, [&](int slot, int c) { return dE_dR[4 * slot + c].value; },
          [&](int slot) { return gates[slot].slope; }, add, chunk.gradient(centre, j));
    });
  }
};

}  // namespace dptab::potential::detail
