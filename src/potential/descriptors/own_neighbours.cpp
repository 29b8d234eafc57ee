#include "potential/descriptors/own_neighbours.hpp"

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/model/shapes.hpp"
#include "potential/neighbours/chunk_buffers.hpp"

namespace dptab::potential::detail {

/// A block's neighbours are sorted by distance, so a member's own are the first of each block.
struct CopyOwnNeighbours {
  Chunk all;
  Chunk own;
  double cutoff_squared;
  const int* sel;  ///< (blocks)
  /// (blocks, blocks). An excluded neighbour is not padding, however far it is, and so it stays.
  const std::uint8_t* excluded;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= all.centres) return;
    const std::int32_t* starts = all.starts_of(centre);
    const int type = all.type(centre);
    int count = 0;
    for (int u = 0; u < all.blocks; ++u) {
      if (team.lane() == 0) own.starts_of(centre)[u] = count;
      const int end = smaller(starts[u + 1], starts[u] + sel[u]);
      const bool at_any_distance = excluded[type * all.blocks + u] != 0;
      for (int begin = starts[u]; begin < end; begin += Team::wave_size) {
        const Neighbour other = all.neighbours_of(centre)[smaller(begin + team.lane(), end - 1)];
        const double* d = other.d;
        const bool kept =
            begin + team.lane() < end &&
            (at_any_distance || d[0] * d[0] + d[1] * d[1] + d[2] * d[2] <= cutoff_squared);
        const LaneMask lanes = team.ballot(kept);
        // Rounding may swap two at the very cutoff, so the first that is out ends the block.
        const int taken = lanes == ~LaneMask{0} ? Team::wave_size : first_lane(~lanes);
        if (team.lane() < taken) own.neighbours_of(centre)[count + team.lane()] = other;
        count += taken;
        if (taken < Team::wave_size) break;
      }
    }
    if (team.lane() != 0) return;
    own.starts_of(centre)[all.blocks] = count;
    own.starts_of(centre)[all.blocks + 1] = type;
  }
};

struct ReturnOwnGradients {
  Chunk all;
  Chunk own;
  bool add;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= all.centres) return;
    for (int u = 0; u < all.blocks; ++u) {
      const std::int32_t* starts = all.starts_of(centre) + u;
      const std::int32_t* own_starts = own.starts_of(centre) + u;
      const int own_values = 3 * (own_starts[1] - own_starts[0]);
      const double* from = own.gradient(centre, own_starts[0]);
      double* to = all.gradient(centre, starts[0]);
      for (int i = team.lane(); i < (add ? own_values : 3 * (starts[1] - starts[0]));
           i += Team::wave_size) {
        to[i] = (add ? to[i] : 0) + (i < own_values ? from[i] : 0);
      }
    }
  }
};

template <class Space, class Real>
class OwnNeighbours final : public DescriptorStage<Space, Real> {
 public:
  OwnNeighbours(StagePointer<Space, Real> stage, const StageSource& source)
      : stage_(std::move(stage)),
        slots_(slots(source.descriptor)),
        blocks_(source.model.types()),
        cutoff_(source.descriptor.rcut),
        sel_(source.uploader.put("dptab::hybrid::sel", source.descriptor.sel)),
        excluded_(source.uploader.put_pairs(
            "dptab::hybrid::excluded", blocks_, [&](int t, int u) -> std::uint8_t {
              return contains(source.descriptor.exclude_types, t, u);
            })) {}

  int columns() const override { return stage_->columns(); }
  Index bytes_per_centre() const override {
    return stage_->bytes_per_centre() + ChunkBuffers<Space>::bytes_per_centre(slots_, blocks_);
  }
  void reserve(int centres) override {
    stage_->reserve(centres);
    own_ = buffers_.reserve(slots_, blocks_, centres);
  }
  std::size_t bytes() const override { return stage_->bytes() + buffers_.bytes(); }

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    const Chunk own = own_part_of(work.chunk);
    run_waves(work.space, "dptab::potential::own_neighbours", own.centres, waves_of<Space>(4), 0,
              CopyOwnNeighbours{work.chunk, own, cutoff_ * cutoff_, sel_, excluded_});
    stage_->forward({work.space, work.multiply, own, work.groups}, features);
  }

  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    const Chunk own = own_part_of(work.chunk);
    stage_->backward({work.space, work.multiply, own, work.groups}, features, false);
    run_waves(work.space, "dptab::potential::own_gradients", own.centres, waves_of<Space>(4), 0,
              ReturnOwnGradients{work.chunk, own, add});
  }

  StageMoments<Real> moments() const override { return stage_->moments(); }

 private:
  Chunk own_part_of(const Chunk& all) const {
    Chunk own = own_;
    own.atoms = all.atoms;
    own.centres = all.centres;
    own.frames = all.frames;
    own.atom_types = all.atom_types;
    return own;
  }

  StagePointer<Space, Real> stage_;
  int slots_;
  int blocks_;
  double cutoff_;
  const int* sel_;
  const std::uint8_t* excluded_;
  ChunkBuffers<Space> buffers_;
  Chunk own_{};
};

template <class Space, class Real>
StagePointer<Space, Real> with_own_neighbours(StagePointer<Space, Real> stage,
                                              const StageSource& source) {
  return std::make_unique<OwnNeighbours<Space, Real>>(std::move(stage), source);
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(with_own_neighbours, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
