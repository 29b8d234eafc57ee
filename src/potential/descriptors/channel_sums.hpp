#pragma once

// For descriptors whose columns are plain sums of their tables' functions. A wave takes a centre,
// and a lane a term of the sum with a slice of its functions.

#include "descriptor/team/row_pack.hpp"
#include "potential/descriptors/tabulated_slots.hpp"

namespace dptab::potential::detail {

template <class Real>
struct ChannelSums {
  TabulatedDescriptor<Real> d;
  Chunk chunk;
  Features<Real> features;

  KOKKOS_FORCEINLINE_FUNCTION Real* columns(Index centre) const {
    return features.values + centre * features.columns + d.first_column;
  }

  /// Calls `body(position, quintic)` for the slice from function `first` on of the row at `start`.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_function(const Team& team, int start, int first,
                                                 const Body& body) const {
    constexpr int n = pack_size<Real>;
    const auto slice = d.table.template slices<sum_slice>(start, first);
    if constexpr (Team::wave_size == 1) {
      DPTAB_SIMD
      for (int i = 0; i < sum_slice; ++i) body(i, channel_of(slice.row(0), sum_slice, i));
    } else {
      DPTAB_UNROLL
      for (int pack = 0; pack < sum_slice; pack += n) {
        RowPack<Real, n> table;
        table.load(team, slice, 0, pack);
        DPTAB_UNROLL
        for (int i = 0; i < n; ++i) body(pack + i, table[i]);
      }
    }
  }

  /// Adds the lanes' `sums` of the slice from function `first` on, and writes them as columns.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write_columns(const Team& team, Index centre, int first,
                                                 const double (&sums)[sum_slice]) const {
    DPTAB_UNROLL
    for (int i = 0; i < sum_slice; ++i) {
      const double sum = wave_reduce(team, sums[i], Sum{});
      if (team.lane() == 0 && first + i < d.functions)
        columns(centre)[first + i] = static_cast<Real>(sum);
    }
  }

  /// Puts the centre's dE/dD in the wave's part of `gradient`, with zeros up to the tables' width.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void stage_gradient(const Team& team, Index centre,
                                                  const ScratchSlot<Real>& gradient) const {
    for (int k = team.lane(); k < d.table.width; k += Team::wave_size) {
      team.scratch(gradient).store(team.wave() * d.table.width + k,
                                   k < d.functions ? columns(centre)[k] : Real(0));
    }
    team.wave_sync();
  }

  /// The sum over all functions of the row at `start` of `term(quintic)` times the staged dE/dD.
  template <class Team, class Term>
  KOKKOS_FORCEINLINE_FUNCTION Real weighted_sum(const Team& team, int start,
                                                const ScratchSlot<Real>& gradient,
                                                const Term& term) const {
    Real parts[sum_slice] = {};
    for (int first = 0; first < d.table.width; first += sum_slice) {
      each_function(team, start, first, [&](int i, const Quintic<Real>& quintic) {
        parts[i] +=
            team.scratch(gradient).load(team.wave() * d.table.width + first + i) * term(quintic);
      });
    }
    static_assert(sum_slice == 8);
    return ((parts[0] + parts[4]) + (parts[2] + parts[6])) +
           ((parts[1] + parts[5]) + (parts[3] + parts[7]));
  }
};

/// A stage whose kernels need no workspace beyond their scratch.
template <class Space, class Real>
class ChannelSumStage : public DescriptorStage<Space, Real> {
 public:
  explicit ChannelSumStage(const StageSource& source) : d_(upload_tabulated<Real>(source)) {}

  int columns() const override { return d_.functions; }
  Index bytes_per_centre() const override { return 0; }
  void reserve(int /*centres*/) override {}

 protected:
  TabulatedDescriptor<Real> d_;
};

}  // namespace dptab::potential::detail
