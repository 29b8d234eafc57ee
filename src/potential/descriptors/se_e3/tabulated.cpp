#include "core/instantiate.hpp"
#include "potential/descriptors/se_e3/forward.hpp"
#include "potential/descriptors/se_e3/kind.hpp"

namespace dptab::potential::detail {

/// A lane takes a neighbour with all its partners. Most pairs lie in the few rows around 0. Those
/// are multiplied with dE/dD once, after which a pair costs one quintic and not one for each
/// function.
template <class Real>
struct SeE3Backward : SeE3Slots<Real> {
  using Base = SeE3Slots<Real>;
  using Block = typename Base::Block;
  using TwoTerms = Pack<Real, 2>;
  static constexpr int min_teams_per_unit = 2;
  static constexpr int most_rows = 64;

  ScratchSlot<Real> gradient;
  ScratchSlot<TwoTerms> contracted;  ///< (3, most_rows) for each wave
  bool add;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= this->chunk.centres) return;
    const Slots<Real> slots(this->d, this->chunk, centre);
    const std::int32_t* starts = this->chunk.starts_of(centre);
    // A neighbour belongs to the same lane here as below.
    for (int u = 0; !add && u < this->chunk.blocks; ++u) {
      for (int j = starts[u] + team.lane(); j < starts[u + 1]; j += Team::wave_size) {
        for (int a = 0; a < 3; ++a) this->chunk.gradient(centre, j)[a] = 0;
      }
    }
    this->stage(team, centre);
    this->stage_gradient(team, centre, gradient);
    this->each_pair_of_blocks(
        team, centre,
        [&](int u, const Block& js, int v, const Block& ks, const TableAddress table) {
          const int rows = smaller(smaller(most_rows, table.rows), js.count * ks.count / 4);
          contract(team, table, rows);
          DPTAB_NO_UNROLL
          for (int side = 0; side < (u == v ? 1 : 2); ++side) {
            const int w = side == 0 ? u : v;
            for (int j = team.lane(); j < starts[w + 1] - starts[w]; j += Team::wave_size) {
              Pack<Real, 4> dE_dR = sum_partners(
                  team, (side == 0 ? js.first : ks.first) + j,
                  {side == 0 ? ks.first : js.first, side == 0 ? ks.count : js.count}, table, rows);
              const Real weight = (u == v ? 2 : 1) * this->d.pairs[side == 0 ? v : u].weight;
              DPTAB_UNROLL
              for (int c = 1; c < 4; ++c) dE_dR[c] *= weight;
              slots.write_gradient(starts[w] + j, dE_dR, 0, true);
            }
          }
          team.wave_sync();
        });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void contract(const Team& team, const TableAddress& table,
                                            int rows) const {
    DPTAB_NO_UNROLL
    for (int item = team.lane(); item < 3 * rows; item += Team::wave_size) {
      const int row = item / 3;
      const int pair = item % 3;
      const Real* planes =
          this->d.table.values + this->d.table.start_of(table, row) + 2 * pair * sum_slice;
      TwoTerms sums{};
      for (int first = 0; first < this->d.table.width; first += sum_slice) {
        constexpr int n = pack_size<Real>;
        DPTAB_UNROLL
        for (int i = 0; i < sum_slice; i += n) {
          const Real* at = planes + SlicedTables<Real>::terms * first + i;
          const auto lower = load_pack<n, Access::constant>(team, at);
          const auto upper = load_pack<n, Access::constant>(team, at + sum_slice);
          DPTAB_UNROLL
          for (int k = 0; k < n; ++k) {
            const Real weight =
                team.scratch(gradient).load(team.wave() * this->d.table.width + first + i + k);
            sums[0] += weight * lower[k];
            sums[1] += weight * upper[k];
          }
        }
      }
      team.scratch(contracted).store((team.wave() * 3 + pair) * most_rows + row, sums);
    }
    team.wave_sync();
  }

  /// dE/dR of the slot at `own` in scratch, for a weight of 1, through its pairs with `partners`.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> sum_partners(const Team& team, int own,
                                                         const Block partners,
                                                         const TableAddress& table,
                                                         int rows) const {
    const auto mine = team.scratch(this->staged).load(own);
    const auto terms = team.scratch(contracted);
    Pack<Real, 4> dE_dR{};
    for (int k = 0; k < partners.count; ++k) {
      const auto other = team.scratch(this->staged).load(partners.first + k);
      const Real q = this->product(mine, other);
      const GridPlace<Real> at = this->locate(table, q);
      const auto slope_of_term = [&](const Quintic<Real>& g) {
        const ValueAndSlope<Real> y = g.value_and_slope(at.offset);
        return y.value + q * y.slope;
      };
      Real dE_dq = 0;
      if (at.row < rows) {
        const int first = team.wave() * 3 * most_rows + at.row;
        const TwoTerms low = terms.load(first);
        const TwoTerms middle = terms.load(first + most_rows);
        const TwoTerms high = terms.load(first + 2 * most_rows);
        dE_dq = slope_of_term({{low[0], low[1], middle[0], middle[1], high[0], high[1]}});
      } else {
        dE_dq = this->weighted_sum(team, this->d.table.start_of(table, at.row), gradient,
                                   slope_of_term);
      }
      const Real factor = dE_dq * other[0];
      DPTAB_UNROLL
      for (int c = 1; c < 4; ++c) dE_dR[c] += factor * other[c];
    }
    return dE_dR;
  }
};

template <class Space, class Real>
class SeE3FromTables final : public ChannelSumStage<Space, Real> {
  using Slot = typename SeE3Slots<Real>::Slot;

 public:
  explicit SeE3FromTables(const StageSource& source)
      : ChannelSumStage<Space, Real>(source),
        environment_(upload_environment(source.model, source.descriptor, source.first_column,
                                        source.uploader)) {}

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    const int slots = work.chunk.slots + work.chunk.blocks;
    using Term = typename SlotPairs<Real>::Term;
    constexpr int queued = 2 * wave_size_of<Space>();
    const int waves =
        waves_of<Space>(4, static_cast<int>(slots * sizeof(Slot) + queued * sizeof(Term)));
    ScratchLayout scratch;
    const SeE3Slots<Real> staged{
        {this->d_, work.chunk, features}, environment_, scratch.add<Slot>(waves * slots)};
    const auto run = [&](const auto& kernel) {
      run_waves(work.space, "dptab::potential::se_e3_forward", work.chunk.centres, waves,
                scratch.bytes(), kernel);
    };
    if constexpr (SpaceTraits<Space>::uses_teams) {
      run(SeE3Forward<Real>{staged, scratch.add<Term>(waves * queued)});
    } else {
      run(SeE3ForwardOnHost<Real>{staged});
    }
  }

  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    using Kernel = SeE3Backward<Real>;
    const int slots = work.chunk.slots + work.chunk.blocks;
    const int width = this->d_.table.width;
    const int values = 4 * slots + width + 6 * Kernel::most_rows;
    const int waves = waves_of<Space>(4, values * static_cast<int>(sizeof(Real)));
    ScratchLayout scratch;
    const Kernel kernel{
        {{this->d_, work.chunk, features}, environment_, scratch.add<Slot>(waves * slots)},
        scratch.add<Real>(waves * width),
        scratch.add<typename Kernel::TwoTerms>(waves * 3 * Kernel::most_rows),
        add};
    run_waves(work.space, "dptab::potential::se_e3_backward", work.chunk.centres, waves,
              scratch.bytes(), kernel);
  }

 private:
  Environment environment_;
};

template <class Space, class Real>
StagePointer<Space, Real> SeE3::tabulated(const StageSource& source) {
  return std::make_unique<SeE3FromTables<Space, Real>>(source);
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(SeE3::tabulated, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
