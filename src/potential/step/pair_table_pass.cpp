#include "core/instantiate.hpp"
#include "potential/pair_table/pair_potential.hpp"
#include "potential/step/chunk_pass.hpp"

namespace dptab::potential::detail {

/// Mixes the table's energy and dE/dd into those that the networks have left. A wave takes a
/// centre.
struct MixPairTable {
  PairPotential table;
  Chunk chunk;
  Sums sums;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= chunk.centres) return;
    const Takeover takeover = table.takeover(team, chunk, centre);
    const double w = takeover.weight;
    if (w == 0 && takeover.nearest >= table.start) return;

    const Index atom = chunk.atoms[centre];
    const int type = chunk.type(centre);
    const Neighbour* neighbours = chunk.neighbours_of(centre);
    double pairs = 0;
    for (int j = team.lane(); j < chunk.count(centre); j += Team::wave_size) {
      if (!table.sees(neighbours[j])) continue;
      const double r = PairPotential::distance(neighbours[j]);
      if (r < table.start) sums.status->report(team, before_pair_table, atom, neighbours[j].target);
      pairs += table.at(type, neighbours[j].type, r).energy;
    }
    const double of_table = wave_reduce(team, pairs, Sum{}) / 2 + table.bias[type];
    // Where the table has taken over, what the networks have left means nothing, and may be NaN.
    const bool mixes = w < 1;
    double& energy = sums.terms[atom * centre_terms];
    const double of_networks = team.shuffle(team.lane() == 0 && mixes ? energy : of_table, 0);
    if (team.lane() == 0) energy = (1 - w) * of_networks + w * of_table;

    for (int j = team.lane(); j < chunk.count(centre); j += Team::wave_size) {
      const Neighbour other = neighbours[j];
      const double r = PairPotential::distance(other);
      double dE_dr = 0;
      if (table.sees(other)) dE_dr = w * table.at(type, other.type, r).slope / 2;
      if (table.splits_virial && sums.virial.fine != nullptr && dE_dr != 0)
        split_virial(team, atom, other, dE_dr / r);
      if (table.sees(other) && mixes)
        dE_dr += (of_table - of_networks) * table.weight_slope(takeover, r);
      double* gradient = chunk.gradient(centre, j);
      DPTAB_UNROLL
      for (int a = 0; a < 3; ++a)
        gradient[a] = (mixes ? (1 - w) * gradient[a] : 0) + dE_dr * other.d[a] / r;
    }
  }

  /// The scatter gives a pair's whole term of the atomic virial to the neighbour. This hands half
  /// of it to the centre; the scatter also reports a term that is too large.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void split_virial(const Team& team, Index atom,
                                                const Neighbour& other, double dE_dr_over_r) const {
    DPTAB_UNROLL
    for (int i = 0; i < 9; ++i) {
      const double half = -dE_dr_over_r * other.d[i / 3] * other.d[i % 3] / 2;
      sums.virial.add(team, 9 * atom + i, half);
      sums.virial.add(team, Index{9} * other.target + i, -half);
    }
  }
};

template <class Space>
class PairTablePass final : public ChunkPass<Space> {
 public:
  explicit PairTablePass(const PairPotential& table) : table_(table) {}

  Index bytes_per_centre() const override { return 0; }
  void reserve(const Space& /*space*/, int /*centres*/) override {}

  void run(const ChunkWork<Space>& work, const StepWork<Space>& step) const override {
    run_waves(work.space, "dptab::potential::pair_table", work.chunk.centres, waves_of<Space>(4), 0,
              MixPairTable{table_, work.chunk, step.sums});
  }

 private:
  PairPotential table_;
};

template <class Space>
PassPointer<Space> make_pair_table_pass(const PairPotential& table) {
  return std::make_unique<PairTablePass<Space>>(table);
}

#define DPTAB_INSTANTIATE(Space) \
  template decltype(make_pair_table_pass<Space>) make_pair_table_pass<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
