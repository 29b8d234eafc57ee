#include <dptab/tuning/detail/launch_as_chosen.hpp>

#include "core/instantiate.hpp"
#include "potential/descriptors/se_a/host_loops.hpp"
#include "potential/descriptors/se_a/kind.hpp"
#include "potential/descriptors/se_a/team_kernels.hpp"

namespace dptab::potential::detail {

template <bool Backward, int Slices, bool Gated, class Space, class Real>
void launch_slices(const Space& space, const char* label, const SeAArrays<Real>& arrays,
                   [[maybe_unused]] bool add, const LaunchParams& params) {
  using Tiles = SeATiles<Real, Slices, Gated>;
  constexpr int wave_size = wave_size_of<Space>();
  const TabulatedDescriptor<Real>& d = arrays.d;
  const int moments = d.functions + (Backward ? 2 : 1) * d.axis;
  const int per_wave = static_cast<int>(sizeof(Real)) * (4 * moments + 13 * wave_size);
  const bool team_per_centre = params.shape == Shape::tiled;
  const int waves = waves_of<Space>(params.team_size / wave_size, per_wave);
  const Index items = Index{arrays.chunk.centres} * (team_per_centre ? waves : 1);
  const bool aligned =
      d.axis % 4 == 0 && d.first_column % 4 == 0 && arrays.features.columns % 4 == 0;
  const int threads = waves * wave_size;
  ScratchLayout scratch;
  const Tiles tiles{arrays,
                    team_per_centre,
                    aligned,
                    scratch.add<typename Tiles::Staged>(threads),
                    scratch.add<Pack<Real, 4>>(threads),
                    scratch.add<typename Tiles::Gate>(Gated ? threads : 0),
                    scratch.add<Pack<Real, 4>>(waves * moments),
                    moments};
  if constexpr (Backward) {
    using Kernel = SeABackward<Real, Slices, Gated>;
    const Kernel kernel{tiles, scratch.add<Real>(threads * Kernel::per_thread), add};
    run_waves(space, label, items, waves, scratch.bytes(), kernel);
  } else {
    const SeAForward<Real, Slices, Gated> kernel{tiles};
    run_waves(space, label, items, waves, scratch.bytes(), kernel);
  }
}

/// Takes the fewest passes that registers allow, each with as few slices as then suffice.
template <bool Backward, bool Gated, class Space, class Real>
void launch_se_a(const Space& space, const char* label, const SeAArrays<Real>& arrays, bool add,
                 const LaunchParams& params) {
  constexpr int most = sizeof(Real) == 4 ? 4 : Gated ? 2 : 3;
  if constexpr (!Gated) {
    const int all = arrays.d.table.width / axis_slice;
    const int slices = divide_up(all, divide_up(all, most));
    if (slices <= 2) return launch_slices<Backward, 2, Gated>(space, label, arrays, add, params);
    if (slices == 3) return launch_slices<Backward, 3, Gated>(space, label, arrays, add, params);
  }
  launch_slices<Backward, most, Gated>(space, label, arrays, add, params);
}

template <bool Backward, class Space, class Real>
void run_se_a(const Space& space, const SeAArrays<Real>& arrays, [[maybe_unused]] Reach* reached,
              bool add) {
  const Chunk& chunk = arrays.chunk;
  const char* label =
      Backward ? "dptab::potential::se_a_backward" : "dptab::potential::se_a_forward";
  if constexpr (SpaceTraits<Space>::uses_teams) {
    const bool gated = arrays.d.strips != nullptr;
    const CallKind kind{Backward ? Operation::model_backward : Operation::model_forward,
                        scalar_of<Real>, gated ? Variant::two_embed : Variant::plain};
    const Problem problem{kind, chunk.centres, arrays.d.functions, chunk.slots};
    launch_as_chosen(space, label, problem, LaunchParams(), [&](const LaunchParams& params) {
      if (gated) return launch_se_a<Backward, true>(space, label, arrays, add, params);
      launch_se_a<Backward, false>(space, label, arrays, add, params);
    });
  } else {
    for_each_block(space, label, chunk.centres, 2048, [=](Index begin, Index end) {
      if (Backward) return se_a_backward_on_host(arrays, reached, add, begin, end);
      se_a_forward_on_host(arrays, reached, begin, end);
    });
  }
}

template <class Space, class Real>
class SeAFromTables final : public DescriptorStage<Space, Real> {
  static constexpr bool on_teams = SpaceTraits<Space>::uses_teams;

 public:
  explicit SeAFromTables(const StageSource& source)
      : d_(upload_tabulated<Real>(source, on_teams ? axis_slice / lane_functions : 1)) {}

  int columns() const override { return d_.products; }
  Index bytes_per_centre() const override { return kept_per_centre() * sizeof(Real); }
  void reserve(int centres) override {
    moments_.reserve(centres * kept_per_centre());
    if (!on_teams) reached_.reserve(Index{centres} * d_.parts);
  }

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    run<false>(work, features, false);
  }
  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    run<true>(work, features, add);
  }
  /// The functions that no neighbour of these centres is near enough for.
  void find_idle(CentreGroups::Range centres, IdleColumns& idle) const override {
    for (int part = 0; !on_teams && part < d_.parts; ++part) {
      int begin = 0;
      int end = d_.products;
      for (int centre = centres.begin; centre < centres.begin + centres.count; ++centre) {
        const Reach& reach = reached_.data()[centre * d_.parts + part];
        begin = std::max(begin, reach.first_zero_column);
        end = std::min(end, reach.end_column);
      }
      idle.add(d_.first_column + begin, d_.first_column + end);
    }
  }
  StageMoments<Real> moments() const override {
    return {moments_.data(), kept_per_centre(), d_.functions + d_.axis};
  }

 private:
  Index kept_per_centre() const { return Index{4} * (d_.functions + d_.axis); }

  template <bool Backward>
  void run(const ChunkWork<Space>& work, const Features<Real>& features, bool add) const {
    const SeAArrays<Real> arrays{d_, work.chunk, features, moments_.data()};
    run_se_a<Backward>(work.space, arrays, reached_.data(), add);
  }

  TabulatedDescriptor<Real> d_;
  Buffer<Real, Space> moments_{"dptab::se_a::kept_moments"};
  Buffer<Reach, Space> reached_{"dptab::se_a::reached"};
};

template <class Space, class Real>
StagePointer<Space, Real> SeA::tabulated(const StageSource& source) {
  return std::make_unique<SeAFromTables<Space, Real>>(source);
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(SeA::tabulated, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
