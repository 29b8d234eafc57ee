#include "potential/descriptors/se_r/host_loops.hpp"

#include "potential/descriptors/host_slots.hpp"

namespace dptab::potential::detail {
namespace {

/// One centre, with vectors of at most a slice.
template <class Real, int MostBytes>
class Centre {
  static constexpr int bytes = std::min<int>(MostBytes, sum_slice * sizeof(Real));
  static constexpr int lanes = bytes / sizeof(Real);
  using Vector = HostVector<Real, bytes>;
  using Functions = Quintics<Real, bytes, sum_slice>;
  using Tile = SlotTile<Real>;

 public:
  DPTAB_HOST_INLINE Centre(const ChannelSums<Real>& arrays, Index centre)
      : d_(arrays.d), slots_(arrays.d, arrays.chunk, centre), columns_(arrays.columns(centre)) {}

  DPTAB_HOST_INLINE void forward() const {
    double totals[max_tabulated_channels];
    std::fill_n(totals, d_.table.width, 0);
    for (int begin = 0; begin < slots_.count; begin += Tile::most) {
      const Tile tile(slots_, d_.cutoff, begin, slots_.count);
      Place<Real> places[Tile::most];
      Real weights[Tile::most];
      for (int j = 0; j < tile.count(); ++j) {
        const WeightedSlot<Real> slot = tile[j];
        places[j] = slots_.locate(slot);
        weights[j] = slot.weight;
      }
      for (int first = 0; first < d_.functions; first += lanes) {
        using Sums = HostVector<double, lanes * sizeof(double)>;
        Sums sums = load_vector<sizeof(Sums)>(totals + first);
        for (int j = 0; j < tile.count(); ++j) {
          const Vector value = Functions(d_.table, places[j].start, first).value(places[j].offset);
          sums += __builtin_convertvector(weights[j] * value, Sums);
        }
        store_vector(totals + first, sums);
      }
    }
    for (int k = 0; k < d_.functions; ++k) columns_[k] = static_cast<Real>(totals[k]);
  }

  DPTAB_HOST_INLINE void backward(bool add) const {
    alignas(64) Real dE_dD[max_tabulated_channels];
    for (int k = 0; k < d_.table.width; ++k) dE_dD[k] = k < d_.functions ? columns_[k] : 0;
    for (int begin = 0; begin < slots_.neighbours; begin += Tile::most) {
      const Tile tile(slots_, d_.cutoff, begin, slots_.neighbours);
      Place<Real> places[Tile::most];
      for (int j = 0; j < tile.count(); ++j) places[j] = slots_.locate(tile[j]);
      tile.write_gradients(add, [&](int j, Pack<Real, 4>& dE_dR, Real& /*dE_dsw*/) {
        Vector sum = {};
        for (int first = 0; first < d_.functions; first += lanes) {
          Vector value;
          Vector slope;
          Functions(d_.table, places[j].start, first).evaluate(places[j].offset, value, slope);
          sum += slope * load_vector<bytes>(dE_dD + first);
        }
        dE_dR[0] = sum_of_lanes<Real>(sum);
      });
    }
  }

 private:
  const TabulatedDescriptor<Real>& d_;
  Slots<Real> slots_;
  Real* columns_;
};

template <class Real, class Body>
void each_centre(const ChannelSums<Real>& arrays, Index begin, Index end, const Body& body) {
  with_vectors_of(widest_vector_bytes(), [&](auto bytes) {
    const ChannelSums<Real> own = arrays;  // which no store can change
    for (Index centre = begin; centre < end; ++centre)
      body(Centre<Real, decltype(bytes)::value>(own, centre));
  });
}

}  // namespace

template <class Real>
void se_r_forward_on_host(const ChannelSums<Real>& arrays, Index begin, Index end) {
  each_centre(arrays, begin, end, [](const auto& centre) { centre.forward(); });
}

template <class Real>
void se_r_backward_on_host(const ChannelSums<Real>& arrays, bool add, Index begin, Index end) {
  each_centre(arrays, begin, end, [add](const auto& centre) { centre.backward(add); });
}

template decltype(se_r_forward_on_host<float>) se_r_forward_on_host<float>;
template decltype(se_r_forward_on_host<double>) se_r_forward_on_host<double>;
template decltype(se_r_backward_on_host<float>) se_r_backward_on_host<float>;
template decltype(se_r_backward_on_host<double>) se_r_backward_on_host<double>;

}  // namespace dptab::potential::detail
