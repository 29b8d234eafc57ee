#pragma once

// The kernels that give the layers their rows, and take the derivatives back. A wave takes as many
// rows of a centre as it has lanes. Each lane sees to one row's slot; then groups of lanes share
// the channels of one row after the other.

#include "potential/descriptors/attention/rows.hpp"
#include "potential/descriptors/tabulated_slots.hpp"
#include "potential/descriptors/untabulated.hpp"
#include "table/quintic.hpp"

namespace dptab::potential::detail {

/// A slot's embedding is `source` times 1 + factor * strip.
template <class Real>
struct EmbeddedRow {
  const Real* source;  ///< a row of the tables, or the network's outputs
  const Real* strip;   ///< or null
  Real factor;
  Real offset;  ///< in the row of the tables
};

KOKKOS_FORCEINLINE_FUNCTION AttentionSlot slot_with(const SlotValues& values, int copies) {
  return {{values.r[0], values.r[1], values.r[2], values.r[3]}, values.gate, 1.0 * copies, {}, 0};
}

/// Rows from tables: the neighbours, and then one for all padding.
template <class Real>
class RowsFromTables {
 public:
  struct Arrays {
    TabulatedDescriptor<Real> d;
    /// R stays in double in either precision, for the reason given at `AttentionSlot::add`.
    Environment environment;
    Chunk chunk;
    bool add;
  };

  KOKKOS_FORCEINLINE_FUNCTION RowsFromTables(const Arrays& arrays, Index centre)
      : a_(arrays), centre_(centre), slots_(a_.d, a_.chunk, centre) {}

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return slots_.count; }

  KOKKOS_FORCEINLINE_FUNCTION EmbeddedRow<Real> find(int j, AttentionSlot& to) const {
    const bool real = j < slots_.neighbours;
    const SlotValues values = a_.environment.values(
        a_.chunk.type(centre_), 0, real ? a_.chunk.neighbours_of(centre_) + j : nullptr);
    to = slot_with(values, real ? 1 : a_.environment.slots - j);
    const WeightedSlot<Real> slot = slots_[j];
    const Place<Real> place = slots_.locate(slot);
    const Real* strip = a_.d.strips;
    if (strip != nullptr) strip += Index{slots_.first_pair + slot.type} * a_.d.table.width;
    return {a_.d.table.values + place.start, strip, static_cast<Real>(values.gate), place.offset};
  }

  /// The channels that a lane takes at once. Tables and strips have whole packs of them.
  static constexpr int pack = pack_size<Real>;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static Pack<ValueAndSlope<Real>, pack> channels(
      const Team& team, const EmbeddedRow<Real>& row, unsigned first) {
    constexpr int terms = SlicedTables<Real>::terms;
    const Real* from = row.source + (first / axis_slice * axis_slice * terms + first % axis_slice);
    Pack<Real, pack> a[terms];
    DPTAB_UNROLL
    for (int term = 0; term < terms; ++term)
      a[term] = load_pack<pack, Access::constant>(team, from + term * axis_slice);
    Pack<ValueAndSlope<Real>, pack> found;
    DPTAB_UNROLL
    for (int i = 0; i < pack; ++i) {
      const Quintic<Real> quintic{{a[0][i], a[1][i], a[2][i], a[3][i], a[4][i], a[5][i]}};
      found[i] = quintic.value_and_slope(row.offset);
    }
    return found;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void take_gradient(const EmbeddedRow<Real>& /*row*/, int /*m*/,
                                                        Real /*gradient*/) {}

  KOKKOS_FORCEINLINE_FUNCTION void finish(int j, AttentionSlot slot) const {
    if (j >= slots_.neighbours) return;
    const Environment& d = a_.environment;
    const Neighbour other = a_.chunk.neighbours_of(centre_)[j];
    const int type = a_.chunk.type(centre_);
    if (d.cutoff.has_gate_radius()) d.move_gate(type, 0, other, slot.dE_dr[0], slot.dE_dgate);
    d.write_gradient(
        type, 0, other, [&](int, int c) { return slot.dE_dr[c]; },
        [&](int) { return slot.dE_dgate; }, a_.add, a_.chunk.gradient(centre_, j));
  }

 private:
  const Arrays& a_;
  Index centre_;
  Slots<Real> slots_;
};

/// Rows from `ChunkSlots`. The padding after the last neighbour is one row if its slots are alike.
class RowsFromNetworks {
 public:
  struct Arrays : SlotArrays {
    bool padding_is_alike;
  };

  KOKKOS_FORCEINLINE_FUNCTION RowsFromNetworks(const Arrays& arrays, Index centre)
      : a_(arrays), centre_(centre), count_(a_.d.slots) {
    const int neighbours = a_.chunk.count(centre);
    const int filled =
        neighbours == 0 ? 0 : a_.chunk.neighbours_of(centre)[neighbours - 1].position + 1;
    if (a_.padding_is_alike) count_ = smaller(filled + 1, count_);
  }

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return count_; }

  KOKKOS_FORCEINLINE_FUNCTION EmbeddedRow<double> find(int j, AttentionSlot& to) const {
    const ChunkSlot& slot = a_.slots_of(centre_)[j];
    to = slot_with(slot.values, j + 1 == count_ ? a_.d.slots - j : 1);
    return {a_.channels_of(slot), a_.d.strip_of(a_.chunk.type(centre_), slot.type),
            a_.d.strip_factor(slot.values.gate), 0};
  }

  static constexpr int pack = 1;

  /// The slope is left to the network's own way back, which starts from `take_gradient`.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static Pack<ValueAndSlope<double>, 1> channels(
      const Team& /*team*/, const EmbeddedRow<double>& row, unsigned first) {
    return {{{row.source[first], 0}}};
  }
  KOKKOS_FORCEINLINE_FUNCTION static void take_gradient(const EmbeddedRow<double>& row, int m,
                                                        double gradient) {
    const_cast<double*>(row.source)[m] = gradient;
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(int j, const AttentionSlot& slot) const {
    a_.slots_of(centre_)[j].derivatives = {
        {slot.dE_dr[0], slot.dE_dr[1], slot.dE_dr[2], slot.dE_dr[3]}, slot.dE_dgate};
  }

 private:
  const Arrays& a_;
  Index centre_;
  int count_;
};

template <class Source, class Real, bool Backward>
struct EmbedRows {
  typename Source::Arrays arrays;
  ChunkRows<Real> all;
  InputShape shape;

  template <class Space>
  void run(const Space& space, const char* label) const {
    const Index items = Index{all.centres} * divide_up(all.first.capacity, wave_size_of<Space>());
    run_waves(space, label, items, waves_of<Space>(4), 0, *this);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int parts = divide_up(all.first.capacity, Team::wave_size);
    const Index centre = item_of_wave(team) / parts;
    if (centre >= all.centres) return;
    const int first = static_cast<int>(item_of_wave(team) - centre * parts) * Team::wave_size;
    const Source source(arrays, centre);
    const AtomRows<Real> rows = all.of(centre, source.count());
    const int count = smaller(source.count() - first, int{Team::wave_size});
    const int j = first + team.lane();
    AttentionSlot slot{};
    EmbeddedRow<Real> own{};
    if (team.lane() < count) own = source.find(j, slot);

    int lanes = 1;
    while (lanes < Team::wave_size && lanes * Source::pack < shape.values) lanes *= 2;
    const int groups = Team::wave_size / lanes;
    const int group = team.lane() / lanes;
    const int member = team.lane() - group * lanes;
    Pack<Real, 2> own_sums{};
    for (int i = 0; i < count; i += groups) {
      const EmbeddedRow<Real> row = team.shuffle(own, i + group);
      const Share share{member, lanes, i + group < count ? shape.values : 0};
      const int at = (first + i + group) * rows.stride;
      if constexpr (Backward) {
        const Pack<Real, 2> sums = team.shuffle(differentiate(team, row, share, rows.gradient + at),
                                                (team.lane() & (groups - 1)) * lanes);
        if (team.lane() >= i) own_sums = sums;
      } else {
        each_channel(team, row, share, [&](int m, const ValueAndSlope<Real>& g, Real strip) {
          rows.states[at + m] = g.value * (1 + row.factor * strip);
        });
      }
    }

    if constexpr (!Backward) {
      rows.pad(rows.state(0), shape.values, shape.width, 1, first, first + Team::wave_size,
               team.lane(), Team::wave_size);
    }
    if (team.lane() >= count) return;
    if constexpr (Backward) {
      slot = rows.slots[j];
      slot.dE_dr[0] += own_sums[0];
      slot.dE_dgate += own_sums[1];
      source.finish(j, slot);
    } else {
      rows.slots[j] = slot;
      if (j == 0) all.counts[centre] = source.count();
      for (int i = 0; j == 0 && centre == 0 && i < tile_launches; ++i) all.taken[i] = 0;
    }
  }

 private:
  /// A lane's place in the group that shares a row of so many `channels`.
  struct Share {
    int member;
    int lanes;
    int channels;
  };

  /// Calls `body(m, value and slope, strip)` for the lane's channels.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_channel(const Team& team, const EmbeddedRow<Real>& row,
                                                const Share& share, const Body& body) const {
    constexpr int pack = Source::pack;
    const int channels = share.channels;
    DPTAB_NO_UNROLL
    for (int first = share.member * pack; first < channels; first += share.lanes * pack) {
      const auto found = Source::channels(team, row, first);
      Pack<Real, pack> strip{};
      if (row.strip != nullptr) strip = load_pack<pack, Access::constant>(team, row.strip + first);
      DPTAB_UNROLL
      for (int i = 0; i < pack; ++i) {
        if (first + i < channels) body(first + i, found[i], strip[i]);
      }
    }
  }

  /// Returns the derivatives by the embedding's input and by the strip's factor.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 2> differentiate(const Team& team,
                                                          const EmbeddedRow<Real>& row,
                                                          const Share& share,
                                                          const Real* gradient) const {
    Real by_input = 0;
    Real by_factor = 0;
    each_channel(team, row, share, [&](int m, const ValueAndSlope<Real>& g, Real strip) {
      const Real by_g = gradient[m] * (1 + row.factor * strip);
      by_input += by_g * g.slope;
      by_factor += gradient[m] * g.value * strip;
      Source::take_gradient(row, m, by_g);
    });
    return {{wave_reduce(team, by_input, Sum{}, share.lanes),
             wave_reduce(team, by_factor, Sum{}, share.lanes)}};
  }
};

}  // namespace dptab::potential::detail
