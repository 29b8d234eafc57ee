#include "core/instantiate.hpp"
#include "potential/descriptors/se_r/host_loops.hpp"
#include "potential/descriptors/se_r/kind.hpp"

namespace dptab::potential::detail {

template <class Real>
struct SeRForward : ChannelSums<Real> {
  struct Staged {
    Place<Real> place;
    Real weight;
  };
  ScratchSlot<Staged> staged;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= this->chunk.centres) return;
    const Slots<Real> slots(this->d, this->chunk, centre);
    const int base = team.wave() * (this->chunk.slots + this->chunk.blocks);
    for (int j = team.lane(); j < slots.count; j += Team::wave_size) {
      const WeightedSlot<Real> slot = slots[j];
      team.scratch(staged).store(base + j, {slots.locate(slot), slot.weight});
    }
    for (int first = 0; first < this->d.functions; first += sum_slice) {
      double sums[sum_slice] = {};
      for (int j = team.lane(); j < slots.count; j += Team::wave_size) {
        const Staged slot = team.scratch(staged).load(base + j);
        this->each_function(team, slot.place.start, first, [&](int i, const Quintic<Real>& g) {
          sums[i] += slot.weight * g.value(slot.place.offset);
        });
      }
      this->write_columns(team, centre, first, sums);
    }
  }
};

template <class Real>
struct SeRBackward : ChannelSums<Real> {
  ScratchSlot<Real> gradient;
  bool add;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= this->chunk.centres) return;
    const Slots<Real> slots(this->d, this->chunk, centre);
    this->stage_gradient(team, centre, gradient);
    for (int j = team.lane(); j < slots.neighbours; j += Team::wave_size) {
      const Place<Real> place = slots.locate(slots[j]);
      const Real dE_dx =
          this->weighted_sum(team, place.start, gradient,
                             [&](const Quintic<Real>& g) { return g.slope(place.offset); });
      slots.write_gradient(j, {{dE_dx, 0, 0, 0}}, 0, add);
    }
  }
};

template <class Space, class Real>
class SeRFromTables final : public ChannelSumStage<Space, Real> {
 public:
  using ChannelSumStage<Space, Real>::ChannelSumStage;

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    const char* label = "dptab::potential::se_r_forward";
    const ChannelSums<Real> arrays{this->d_, work.chunk, features};
    if constexpr (SpaceTraits<Space>::uses_teams) {
      using Staged = typename SeRForward<Real>::Staged;
      const int slots = work.chunk.slots + work.chunk.blocks;
      const int waves = waves_of<Space>(4, slots * static_cast<int>(sizeof(Staged)));
      ScratchLayout scratch;
      const SeRForward<Real> kernel{arrays, scratch.add<Staged>(waves * slots)};
      run_waves(work.space, label, work.chunk.centres, waves, scratch.bytes(), kernel);
    } else {
      for_each_block(work.space, label, work.chunk.centres, 1024,
                     [=](Index begin, Index end) { se_r_forward_on_host(arrays, begin, end); });
    }
  }

  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    const char* label = "dptab::potential::se_r_backward";
    const ChannelSums<Real> arrays{this->d_, work.chunk, features};
    if constexpr (SpaceTraits<Space>::uses_teams) {
      const int waves = waves_of<Space>(4);
      ScratchLayout scratch;
      const SeRBackward<Real> kernel{arrays, scratch.add<Real>(waves * this->d_.table.width), add};
      run_waves(work.space, label, work.chunk.centres, waves, scratch.bytes(), kernel);
    } else {
      for_each_block(work.space, label, work.chunk.centres, 1024, [=](Index begin, Index end) {
        se_r_backward_on_host(arrays, add, begin, end);
      });
    }
  }
};

template <class Space, class Real>
StagePointer<Space, Real> SeR::tabulated(const StageSource& source) {
  return std::make_unique<SeRFromTables<Space, Real>>(source);
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(SeR::tabulated, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
