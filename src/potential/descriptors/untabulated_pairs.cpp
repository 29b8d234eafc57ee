#include "potential/descriptors/untabulated_pairs.hpp"

#include "core/instantiate.hpp"
#include "potential/descriptors/untabulated.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

/// Some of the pairs of slots from two blocks. All of a chunk's would not fit in memory, so they go
/// through their network batch by batch, on the way back for a second time.
///
/// A *line* holds the pairs of one slot j of the first block. Between two blocks it has all slots
/// of the second. Within a block it has j and the half of the block that follows j in a circle, so
/// that each pair is there once and counts twice; but with type vectors the order matters.
struct PairBatch : SlotArrays {
  Features<double> features;
  bool circular;
  int first_j, sel_j;
  int first_k, sel_k;
  Index first_line;  ///< lines are counted centre by centre
  int lines;
  int per_line;
  double* q;  ///< (lines, per_line), with any type vectors after each; going back, dE/dq through g
  double* weights;    ///< of each pair in the sum; on the way back, dE/dq past the network
  double* g;          ///< (lines, per_line, channels); on the way back, dE/dg
  double* dE_dq;      ///< (centres, slots, slots)
  double* dE_dgates;  ///< the same, by the product of the two gates; null without a strip network

  KOKKOS_FORCEINLINE_FUNCTION double& q_of(Index pair) const {
    return q[pair * (1 + d.vectors.inputs)];
  }

  /// The slot at place `i` in the line of slot `first_j + j`.
  KOKKOS_FORCEINLINE_FUNCTION int partner(int j, int i) const {
    if (!circular) return first_k + i;
    return first_k + (j + i < sel_k ? j + i : j + i - sel_k);
  }
  KOKKOS_FORCEINLINE_FUNCTION double weight(int i) const {
    const bool twice = circular && i > 0 && 2 * i != sel_k;
    return (twice ? 2.0 : 1.0) / (sel_j * sel_k);
  }
};

/// A wave takes a line, and a lane its pairs.
struct EachPair {
  enum Pass { multiply, scale, differentiate, collect };
  PairBatch b;
  Pass pass;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index line = item_of_wave(team);
    if (line >= b.lines) return;
    const Index centre = (b.first_line + line) / b.sel_j;
    const auto j = static_cast<int>(b.first_line + line - centre * b.sel_j);
    const ChunkSlot& own = b.slots_of(centre)[b.first_j + j];
    for (int i = team.lane(); i < b.per_line; i += Team::wave_size) {
      const Index pair = line * b.per_line + i;
      const ChunkSlot& other = b.slots_of(centre)[b.partner(j, i)];
      const Index in_matrix = (centre * b.d.slots + b.first_j + j) * b.d.slots + b.partner(j, i);
      const double* strip = b.d.strip_of(own.type, other.type);
      const double gates = b.d.strip_factor(own.values.gate * other.values.gate);
      double* g = b.g + pair * b.d.channels;
      if (pass == multiply) {
        const double* r = own.values.r;
        double* q = &b.q_of(pair);
        q[0] = r[1] * other.values.r[1] + r[2] * other.values.r[2] + r[3] * other.values.r[3];
        for (int n = 0; n < b.d.vectors.inputs; ++n)
          q[1 + n] = b.d.vectors.input(own.type, other.type, n);
        b.weights[pair] = b.weight(i);
      } else if (pass == scale) {
        for (int m = 0; m < b.d.channels; ++m) g[m] *= 1 + gates * strip[m];
      } else if (pass == differentiate) {
        const double* dE_dD = b.columns_of(b.features, centre);
        const double factor = b.weights[pair] * b.q_of(pair);
        double by_gates = 0;
        for (int m = 0; strip != nullptr && m < b.d.channels; ++m)
          by_gates += dE_dD[m] * g[m] * strip[m];
        double sum = 0;
        DPTAB_SIMD_SUM(sum)
        for (int m = 0; m < b.d.channels; ++m) {
          sum += dE_dD[m] * g[m];
          g[m] = factor * dE_dD[m];
        }
        for (int m = 0; strip != nullptr && m < b.d.channels; ++m) g[m] *= 1 + gates * strip[m];
        if (strip != nullptr) b.dE_dgates[in_matrix] = factor * by_gates;
        b.weights[pair] *= sum + gates * by_gates;
      } else {
        b.dE_dq[in_matrix] = b.q_of(pair) + b.weights[pair];
      }
    }
  }
};

/// A wave takes a channel of a centre, and adds the centre's pairs in the batch to its column.
struct SumPairs {
  PairBatch b;
  Index items;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index item = item_of_wave(team);
    if (item >= items) return;
    const Index centre = b.first_line / b.sel_j + item / b.d.channels;
    const Index m = item % b.d.channels;
    const Index first = centre * b.sel_j - b.first_line;
    const Index begin = (first > 0 ? first : 0) * b.per_line;
    const Index end = smaller<Index>(first + b.sel_j, b.lines) * b.per_line;
    double sum = 0;
    DPTAB_SIMD_SUM(sum)
    for (Index pair = begin + team.lane(); pair < end; pair += Team::wave_size)
      sum += b.weights[pair] * b.q_of(pair) * b.g[pair * b.d.channels + m];
    sum = wave_reduce(team, sum, Sum{});
    if (team.lane() == 0) b.columns_of(b.features, centre)[m] += sum;
  }
};

struct ClearColumn {
  SlotArrays a;
  Features<double> features;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    a.columns_of(features, item / a.d.channels)[item % a.d.channels] = 0;
  }
};

/// From dE/dq of all pairs to one slot's dE/dR and dE/dgate.
struct DifferentiateBySlot {
  SlotArrays a;
  const double* dE_dq;
  const double* dE_dgates;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    const Index slots = a.d.slots;
    const Index centre = item / slots;
    const Index j = item - centre * slots;
    const double* pairs = dE_dq + centre * slots * slots;
    SlotValues sums{};
    for (Index k = 0; k < slots; ++k) {
      const double factor = pairs[j * slots + k] + pairs[k * slots + j];
      DPTAB_UNROLL
      for (int c = 1; c < 4; ++c) sums.r[c] += factor * a.slots_of(centre)[k].values.r[c];
      if (dE_dgates == nullptr) continue;
      const double* gates = dE_dgates + centre * slots * slots;
      sums.gate +=
          (gates[j * slots + k] + gates[k * slots + j]) * a.slots_of(centre)[k].values.gate;
    }
    a.slots[item].derivatives = sums;
  }
};

template <class Space>
class PairsFromNetworks final : public DescriptorStage<Space, double> {
 public:
  explicit PairsFromNetworks(const StageSource& source)
      : slots_(source),
        d_(slots_.environment()),
        first_slot_(first_slots(source.descriptor)),
        ordered_(traits_of(source.descriptor).has_type_vector) {}

  int columns() const override { return d_.channels; }
  Index bytes_per_centre() const override {
    return slots_.bytes_per_centre() +
           (is_gated() ? 2 : 1) * pairs_per_centre() * Index{sizeof(double)};
  }
  void reserve(int centres) override {
    slots_.reserve(centres);
    dE_dq_.reserve(centres * pairs_per_centre());
    if (is_gated()) dE_dgates_.reserve(centres * pairs_per_centre());
    // A batch fills a GPU, and stays in the caches of a CPU.
    const Index values = Index{SpaceTraits<Space>::uses_teams ? 32 : 2} << 20;
    const Index per_pair = 2 + d_.vectors.inputs + d_.channels + slots_.workspace_per_row();
    batch_ = std::clamp<Index>(values / per_pair, d_.slots, centres * pairs_per_centre());
    q_.reserve(batch_ * (1 + d_.vectors.inputs));
    weights_.reserve(batch_);
    g_.reserve(batch_ * d_.channels);
    workspace_.reserve(batch_ * slots_.workspace_per_row());
  }

  void forward(const ChunkWork<Space>& work, const Features<double>& features) const override {
    slots_.forward(work);
    run_items(work.space, "dptab::potential::se_e3_clear", Index{work.chunk.centres} * d_.channels,
              ClearColumn{slots_.arrays(work.chunk), features});
    each_embedded_batch(work, features, [&](const PairBatch& b, const auto&, const auto&) {
      if (is_gated()) run(work.space, b, EachPair::scale);
      const Index centres = (b.first_line + b.lines - 1) / b.sel_j - b.first_line / b.sel_j + 1;
      const SumPairs kernel{b, centres * d_.channels};
      run_waves(work.space, "dptab::potential::se_e3_sum", kernel.items, waves_of<Space>(4), 0,
                kernel);
    });
  }

  void backward(const ChunkWork<Space>& work, const Features<double>& features,
                bool add) const override {
    set_to_zero(work.space, dE_dq_.data(), work.chunk.centres * pairs_per_centre());
    each_embedded_batch(work, features,
                        [&](const PairBatch& b, const DenseNetwork& net, const NetworkRows& rows) {
                          run(work.space, b, EachPair::differentiate);
                          detail::backward(work.space, work.multiply, net, rows);
                          run(work.space, b, EachPair::collect);
                        });
    run_items(work.space, "dptab::potential::se_e3_by_slots", Index{work.chunk.centres} * d_.slots,
              DifferentiateBySlot{slots_.arrays(work.chunk), dE_dq_.data(), dE_dgates_.data()});
    slots_.backward(work, add);
  }

 private:
  bool is_gated() const { return d_.strips != nullptr; }
  Index pairs_per_centre() const { return Index{d_.slots} * d_.slots; }

  static void run(const Space& space, const PairBatch& batch, EachPair::Pass pass) {
    run_waves(space, "dptab::potential::se_e3_pairs", batch.lines, waves_of<Space>(4), 0,
              EachPair{batch, pass});
  }

  /// Takes each batch through its network, and calls `body(batch, network, its rows)`.
  template <class Body>
  void each_embedded_batch(const ChunkWork<Space>& work, const Features<double>& features,
                           const Body& body) const {
    for (int u = 0; u < d_.blocks; ++u) {
      for (int v = u; v < d_.blocks; ++v) {
        const int sel_j = first_slot_[u + 1] - first_slot_[u];
        const int sel_k = first_slot_[v + 1] - first_slot_[v];
        if (sel_j == 0 || sel_k == 0) continue;
        const bool circular = u == v && !ordered_;
        PairBatch b{slots_.arrays(work.chunk),
                    features,
                    circular,
                    first_slot_[u],
                    sel_j,
                    first_slot_[v],
                    sel_k,
                    0,
                    0,
                    circular ? sel_k / 2 + 1 : sel_k,
                    q_.data(),
                    weights_.data(),
                    g_.data(),
                    dE_dq_.data(),
                    dE_dgates_.data()};
        const Index lines = Index{work.chunk.centres} * sel_j;
        for (; b.first_line < lines; b.first_line += b.lines) {
          b.lines = static_cast<int>(std::min(batch_ / b.per_line, lines - b.first_line));
          const NetworkRows rows{b.lines * b.per_line, b.q, b.g, workspace_.data()};
          run(work.space, b, EachPair::multiply);
          detail::forward(work.space, work.multiply, slots_.network(u, v), rows);
          body(b, slots_.network(u, v), rows);
        }
      }
    }
  }

  ChunkSlots<Space> slots_;
  Environment d_;
  std::vector<int> first_slot_;
  bool ordered_;
  Index batch_ = 0;  ///< the most pairs in one
  Buffer<double, Space> dE_dq_{"dptab::se_e3::dE_dq"};
  Buffer<double, Space> dE_dgates_{"dptab::se_e3::dE_dgates"};
  Buffer<double, Space> q_{"dptab::se_e3::q"};
  Buffer<double, Space> weights_{"dptab::se_e3::weights"};
  Buffer<double, Space> g_{"dptab::se_e3::embedded"};
  Buffer<double, Space> workspace_{"dptab::se_e3::layers"};
};

template <class Space>
StagePointer<Space, double> pairs_from_networks(const StageSource& source) {
  return std::make_unique<PairsFromNetworks<Space>>(source);
}

#define DPTAB_INSTANTIATE(Space) \
  template decltype(pairs_from_networks<Space>) pairs_from_networks<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
