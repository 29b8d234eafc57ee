#include "potential/descriptors/own_neighbours.hpp"

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/model/shapes.hpp"
#include "potential/neighbours/chunk_buffers.hpp"

namespace dptab::potential::detail {

/// Keeps the order. A copy's `target` is the number of its original.
struct CopyOwnNeighbours {
  Chunk all;
  Chunk own;
  int types;
  double cutoff_squared;
  const int* sel;                     ///< (own.blocks)
  const std::uint8_t* never_padding;  ///< (types, types): pairs that stay, however far apart

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= all.centres) return;
    const int type = all.type(centre);
    // A shared list of one block is sorted into those of a member that has one for each type.
    const bool sorts = all.blocks != own.blocks;
    int count = 0;
    for (int u = 0; u < own.blocks; ++u) {
      if (team.lane() == 0) own.starts_of(centre)[u] = count;
      const std::int32_t* starts = all.starts_of(centre) + (sorts ? 0 : u);
      const int end = sorts ? starts[1] : smaller(starts[1], starts[0] + sel[u]);
      int seen = 0;
      for (int begin = starts[0]; begin < end; begin += Team::wave_size) {
        const int j = begin + team.lane();
        Neighbour other = all.neighbours_of(centre)[smaller(j, end - 1)];
        const bool in_block = j < end && (!sorts || other.type == u);
        const LaneMask of_block = team.ballot(in_block);
        if (sorts)
          other.position =
              static_cast<std::uint16_t>(seen + count_lanes(lanes_below(of_block, team.lane())));
        other.target = j;
        const double* d = other.d;
        const bool kept = in_block && other.position < sel[u] &&
                          (never_padding[type * types + other.type] != 0 ||
                           d[0] * d[0] + d[1] * d[1] + d[2] * d[2] <= cutoff_squared);
        const LaneMask lanes = team.ballot(kept);
        if (kept)
          own.neighbours_of(centre)[count + count_lanes(lanes_below(lanes, team.lane()))] = other;
        count += count_lanes(lanes);
        seen += count_lanes(of_block);
      }
    }
    if (team.lane() != 0) return;
    own.starts_of(centre)[own.blocks] = count;
    own.starts_of(centre)[own.blocks + 1] = type;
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
    for (int i = team.lane(); !add && i < 3 * all.count(centre); i += Team::wave_size)
      all.gradient(centre, 0)[i] = 0;
    team.wave_sync();
    for (int i = team.lane(); i < 3 * own.count(centre); i += Team::wave_size) {
      const int original = own.neighbours_of(centre)[i / 3].target;
      all.gradient(centre, original)[i % 3] += own.gradient(centre, 0)[i];
    }
  }
};

/// Whether a neighbour beyond the cutoff of `d` differs from padding: by its type, or by exclusion.
inline bool is_never_padding(const Model& model, const Descriptor& d, int centre, int neighbour) {
  const bool by_type = traits_of(d).has_type_vector && !(traits_of(d).gated && d.smooth);
  return shares_one_list(model) && (by_type || contains(d.exclude_types, centre, neighbour));
}

template <class Space, class Real>
class OwnNeighbours final : public DescriptorStage<Space, Real> {
 public:
  OwnNeighbours(StagePointer<Space, Real> stage, const StageSource& source)
      : stage_(std::move(stage)),
        slots_(slots(source.descriptor)),
        types_(source.model.types()),
        blocks_(static_cast<int>(source.descriptor.sel.size())),
        cutoff_(source.descriptor.rcut),
        sel_(source.uploader.put("dptab::hybrid::sel", source.descriptor.sel)),
        never_padding_(source.uploader.put_pairs(
            "dptab::hybrid::never_padding", types_, [&](int t, int u) -> std::uint8_t {
              return is_never_padding(source.model, source.descriptor, t, u);
            })) {}

  int columns() const override { return stage_->columns(); }
  Index bytes_per_centre() const override {
    return stage_->bytes_per_centre() + ChunkBuffers<Space>::bytes_per_centre(slots_, blocks_);
  }
  void reserve(int centres) override {
    stage_->reserve(centres);
    own_ = buffers_.reserve(slots_, blocks_, centres);
  }

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    const Chunk own = own_part_of(work.chunk);
    run_waves(work.space, "dptab::potential::own_neighbours", own.centres, waves_of<Space>(4), 0,
              CopyOwnNeighbours{work.chunk, own, types_, cutoff_ * cutoff_, sel_, never_padding_});
    stage_->forward({work.space, work.multiply, own, work.groups}, features);
  }

  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    const Chunk own = own_part_of(work.chunk);
    stage_->backward({work.space, work.multiply, own, work.groups}, features, false);
    run_waves(work.space, "dptab::potential::own_gradients", own.centres, waves_of<Space>(4), 0,
              ReturnOwnGradients{work.chunk, own, add});
  }

  void find_idle(CentreGroups::Range centres, IdleColumns& idle) const override {
    stage_->find_idle(centres, idle);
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
  int types_;
  int blocks_;
  double cutoff_;
  const int* sel_;
  const std::uint8_t* never_padding_;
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
