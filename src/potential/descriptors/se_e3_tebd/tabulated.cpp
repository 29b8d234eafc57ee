// In concat mode each pair of types has a table of the mean over its two orders. In strip mode
// there is one table, and the kernels scale its channels by the mean of the two orders' strip
// values.

#include "core/instantiate.hpp"
#include "potential/descriptors/channel_sums.hpp"
#include "potential/descriptors/se_e3_tebd/kind.hpp"

namespace dptab::potential::detail {

/// What both passes share: a centre's slots in scratch.
template <class Real>
struct TypedPairs : ChannelSums<Real> {
  using Base = ChannelSums<Real>;
  using Base::d;

  struct Slot {
    Real r[3];
    Real weight;
    Real gate;
    int type;
  };

  struct Pair {
    Real q;
    Real offset;
    int start;           ///< of its row in the tables
    const Real* strip;   ///< or null
    const Real* mirror;  ///< the strip values for the other order

    KOKKOS_FORCEINLINE_FUNCTION Real mean_strip(int m) const {
      return strip == nullptr ? 0 : (strip[m] + mirror[m]) / 2;
    }
  };

  bool smooth;
  ScratchSlot<Slot> staged;

  /// Returns the number of slots that count: the neighbours, and the padding unless it is zero.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int stage(const Team& team, const Slots<Real>& slots,
                                        Index centre) const {
    for (int j = team.lane(); j < slots.count; j += Team::wave_size) {
      const WeightedSlot<Real> slot = slots[j];
      const bool borrows = j == slots.neighbours && d.pads_by_first_atom;
      team.scratch(staged).store(team.wave() * (this->chunk.slots + 1) + j,
                                 {{slot.r[1], slot.r[2], slot.r[3]},
                                  slot.weight,
                                  smooth ? slot.gate : 1,
                                  borrows ? this->chunk.first_atom_type(centre) : slot.type});
    }
    team.wave_sync();
    const Slot padding = slot_at(team, slots.neighbours);
    return slots.neighbours + (padding.weight != 0 && product(padding, padding) != 0 ? 1 : 0);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Slot slot_at(const Team& team, int j) const {
    return team.scratch(staged).load(team.wave() * (this->chunk.slots + 1) + j);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real product(const Slot& a, const Slot& b) {
    return a.r[0] * b.r[0] + a.r[1] * b.r[1] + a.r[2] * b.r[2];
  }

  KOKKOS_FORCEINLINE_FUNCTION Pair pair_of(const Slot& a, const Slot& b) const {
    const TableAddress& table = d.pairs[a.type * d.types + b.type].table;
    const Real q = product(a, b);
    const GridPlace<Real> at =
        d.table.grid.template locate<true>(d.table.cells + table.first_cell, q);
    const auto strip = [&](int first, int second) {
      return d.strips == nullptr ? nullptr
                                 : d.strips + Index{first * d.types + second} * d.table.width;
    };
    return {q, at.offset, d.table.start_of(table, at.row), strip(a.type, b.type),
            strip(b.type, a.type)};
  }
};

/// The lanes share the pairs evenly. Slot j is paired with itself and with the half of the slots
/// that follow it in a circle, so that each pair comes once and counts twice.
template <class Real>
struct SeE3TebdForward : TypedPairs<Real> {
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= this->chunk.centres) return;
    const int count = this->stage(team, Slots<Real>(this->d, this->chunk, centre), centre);
    const int partners = count / 2 + 1;
    DPTAB_NO_UNROLL
    for (int first = 0; first < this->d.functions; first += sum_slice) {
      double sums[sum_slice] = {};
      DPTAB_NO_UNROLL
      for (int item = team.lane(); item < count * partners; item += Team::wave_size) {
        const int j = item / partners;
        const int i = item - j * partners;
        const auto a = this->slot_at(team, j);
        const auto b = this->slot_at(team, j + i < count ? j + i : j + i - count);
        const auto pair = this->pair_of(a, b);
        const Real factor = pair.q * a.weight * b.weight * (i > 0 && 2 * i != count ? 2 : 1);
        this->each_function(team, pair.start, first, [&](int m, const Quintic<Real>& g) {
          sums[m] +=
              factor * g.value(pair.offset) * (1 + a.gate * b.gate * pair.mean_strip(first + m));
        });
      }
      this->write_columns(team, centre, first, sums);
    }
  }
};

/// A lane takes a neighbour with all its partners.
template <class Real>
struct SeE3TebdBackward : TypedPairs<Real> {
  ScratchSlot<Real> gradient;
  bool add;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= this->chunk.centres) return;
    const Slots<Real> slots(this->d, this->chunk, centre);
    const int count = this->stage(team, slots, centre);
    this->stage_gradient(team, centre, gradient);
    for (int j = team.lane(); j < slots.neighbours; j += Team::wave_size) {
      const auto own = this->slot_at(team, j);
      Pack<Real, 4> dE_dR{};
      Real dE_dgate = 0;
      DPTAB_NO_UNROLL
      for (int k = 0; k < count; ++k) {
        const auto other = this->slot_at(team, k);
        const Pack<Real, 2> by =
            differentiate(team, this->pair_of(own, other), own.gate * other.gate);
        DPTAB_UNROLL
        for (int c = 0; c < 3; ++c) dE_dR[c + 1] += 2 * other.weight * by[0] * other.r[c];
        dE_dgate += 2 * other.weight * by[1] * other.gate;
      }
      slots.write_gradient(j, dE_dR, this->smooth ? dE_dgate : 0, add);
    }
  }

  /// The derivatives by a pair's q and by the product of its gates, for weights of 1.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 2> differentiate(
      const Team& team, const typename TypedPairs<Real>::Pair& pair, Real gates) const {
    const int width = this->d.table.width;
    Real by_q[sum_slice] = {};
    Real by_gates[sum_slice] = {};
    for (int first = 0; first < width; first += sum_slice) {
      this->each_function(team, pair.start, first, [&](int m, const Quintic<Real>& quintic) {
        const Real dE_dD = team.scratch(gradient).load(team.wave() * width + first + m);
        const ValueAndSlope<Real> g = quintic.value_and_slope(pair.offset);
        const Real strip = pair.mean_strip(first + m);
        by_q[m] += dE_dD * (g.value + pair.q * g.slope) * (1 + gates * strip);
        by_gates[m] += dE_dD * g.value * strip;
      });
    }
    Pack<Real, 2> sums{};
    DPTAB_UNROLL
    for (int m = 0; m < sum_slice; ++m) {
      sums[0] += by_q[m];
      sums[1] += by_gates[m] * pair.q;
    }
    return sums;
  }
};

template <class Space, class Real>
class SeE3TebdFromTables final : public ChannelSumStage<Space, Real> {
  using Slot = typename TypedPairs<Real>::Slot;

 public:
  explicit SeE3TebdFromTables(const StageSource& source)
      : ChannelSumStage<Space, Real>(source), smooth_(source.descriptor.smooth) {}

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    ScratchLayout scratch;
    const SeE3TebdForward<Real> kernel{pairs(work, features, scratch)};
    run_waves(work.space, "dptab::potential::se_e3_tebd_forward", work.chunk.centres, waves(work),
              scratch.bytes(), kernel);
  }

  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    ScratchLayout scratch;
    const SeE3TebdBackward<Real> kernel{pairs(work, features, scratch),
                                        scratch.add<Real>(waves(work) * this->d_.table.width), add};
    run_waves(work.space, "dptab::potential::se_e3_tebd_backward", work.chunk.centres, waves(work),
              scratch.bytes(), kernel);
  }

 private:
  int waves(const ChunkWork<Space>& work) const {
    return waves_of<Space>(
        4, (work.chunk.slots + 1) * int{sizeof(Slot)} + this->d_.table.width * int{sizeof(Real)});
  }

  TypedPairs<Real> pairs(const ChunkWork<Space>& work, const Features<Real>& features,
                         ScratchLayout& scratch) const {
    return {{this->d_, work.chunk, features},
            smooth_,
            scratch.add<Slot>(waves(work) * (work.chunk.slots + 1))};
  }

  bool smooth_;
};

template <class Space, class Real>
StagePointer<Space, Real> SeE3Tebd::tabulated(const StageSource& source) {
  return std::make_unique<SeE3TebdFromTables<Space, Real>>(source);
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(SeE3Tebd::tabulated, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
