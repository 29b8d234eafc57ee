#include "potential/descriptors/untabulated.hpp"

#include "core/instantiate.hpp"
#include "potential/descriptors/se_r/kind.hpp"

namespace dptab::potential::detail {

/// A wave takes a centre, and a lane its channels. Forward it averages the embeddings over the
/// slots; back it puts the derivatives by them in their place.
struct AverageEmbeddings {
  SlotArrays a;
  Features<double> features;
  bool backward;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Channels = ColumnBatch<Team::wave_size>;
    const Index centre = item_of_wave(team);
    if (centre >= a.chunk.centres) return;
    const double weight = 0.2 / a.d.divisor;
    double* columns = a.columns_of(features, centre);
    for (Channels batch{team.lane(), a.d.channels}; batch.any(); batch.next()) {
      double sums[Channels::size] = {};
      for (int j = 0; j < a.d.slots; ++j) {
        double* g = a.channels_of(a.slots_of(centre)[j]);
        if (backward) {
          batch.each_once([&](int, int m) { g[m] = weight * columns[m]; });
        } else {
          batch.each([&](int i, int m) { sums[i] += g[m]; });
        }
      }
      if (!backward) batch.each_once([&](int i, int m) { columns[m] = weight * sums[i]; });
    }
  }
};

template <class Space>
class SeRFromNetworks final : public DescriptorStage<Space, double> {
 public:
  explicit SeRFromNetworks(const StageSource& source) : slots_(source) {}

  int columns() const override { return slots_.environment().channels; }
  Index bytes_per_centre() const override { return slots_.bytes_per_centre(); }
  void reserve(int centres) override { slots_.reserve(centres); }

  void forward(const ChunkWork<Space>& work, const Features<double>& features) const override {
    slots_.forward(work);
    average(work, features, false);
  }

  void backward(const ChunkWork<Space>& work, const Features<double>& features,
                bool add) const override {
    average(work, features, true);
    slots_.backward(work, add);
  }

 private:
  void average(const ChunkWork<Space>& work, const Features<double>& features, bool back) const {
    run_waves(work.space, "dptab::potential::se_r_average", work.chunk.centres, waves_of<Space>(4),
              0, AverageEmbeddings{slots_.arrays(work.chunk), features, back});
  }

  ChunkSlots<Space> slots_;
};

template <class Space>
StagePointer<Space, double> SeR::untabulated(const StageSource& source) {
  return std::make_unique<SeRFromNetworks<Space>>(source);
}

#define DPTAB_INSTANTIATE(Space) template decltype(SeR::untabulated<Space>) SeR::untabulated<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
