#pragma once

// Everything that a stage does between the embedding and the fitting input.

#include "potential/descriptors/attention/by_products.hpp"
#include "potential/descriptors/attention/contraction.hpp"
#include "potential/descriptors/attention/tiles.hpp"
#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

template <class Real>
struct AttendByProducts {
  ChunkRows<Real> rows;
  const ProductLayer<Real>* layers;
  Real* kept;       ///< for each centre
  Real* temporary;  ///< for each team
  bool backward;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const ProductSizes sizes(rows.rules, rows.first.capacity);
    for (Index centre = team.index(); centre < rows.centres; centre += team.count()) {
      const LayersByProducts<Team, Real> atom(
          team, rows.rules, layers, rows.of(centre),
          kept + centre * rows.rules.layers * sizes.kept_by_layer(),
          temporary + team.index() * sizes.temporary());
      backward ? atom.backward() : atom.forward();
    }
  }
};

/// A team takes a centre.
template <class Real, bool Backward>
struct ContractRows {
  ChunkRows<Real> rows;
  Contraction<Real> contraction;
  Real* moments;
  Features<Real> features;  ///< from the descriptor's first column on

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = team.index();
    Real* own = moments + centre * 8 * contraction.channels;
    Real* columns = features.values + centre * features.columns;
    if constexpr (Backward) {
      contraction.backward(team, rows.of(centre), own, [=](int i) { return columns[i]; });
    } else {
      contraction.forward(team, rows.of(centre), own,
                          [=](int i, Real value) { columns[i] = value; });
    }
  }
};

/// A stage but for its embedding, which fills in `rows()` before `attend`, and finds its
/// derivatives there after `differentiate`.
template <class Space, class Real>
class AttentionStage : public DescriptorStage<Space, Real> {
  using OnTiles = LayersOnTiles<Space, Real>;

 public:
  /// An atom has up to `most_rows`.
  AttentionStage(const StageSource& source, int most_rows)
      : rules_(rules_of(source.descriptor)),
        width_(OnTiles::width_for(rules_.channels)),
        capacity_(on_tiles() ? round_up(most_rows, row_block) : most_rows),
        stride_(on_tiles() ? width_ : rules_.channels),
        first_column_(source.first_column),
        contraction_(Contraction<Real>::upload(source.descriptor, source.uploader)) {
    if (on_tiles()) {
      tile_layers_ = upload_tile_layers<Real>(source.descriptor, width_, source.uploader);
      if (source.tables != nullptr) reduce_first_layer(source);
    } else {
      product_layers_ = upload_product_layers<Real>(source.descriptor, source.uploader);
    }
  }

  int columns() const override { return rules_.channels * contraction_.axis; }

  /// Each team has a workspace too, and a small chunk has as many teams as centres.
  Index bytes_per_centre() const override {
    const Index values = (rules_.layers + 2) * per_state() + 8 * rules_.channels + kept() +
                         (on_tiles() ? 0 : per_team());
    const std::size_t per_row = sizeof(AttentionSlot) + rules_.layers * sizeof(RowNotes<Real>);
    return values * Index{sizeof(Real)} + capacity_ * static_cast<Index>(per_row);
  }

  void reserve(int centres) override {
    const Index rows = Index{centres} * capacity_;
    teams_ = std::min(centres, most_teams());
    counts_.reserve(centres + tile_launches);
    slots_.reserve(rows);
    notes_.reserve(rows * rules_.layers);
    states_.reserve(centres * per_state() * (rules_.layers + 1));
    gradients_.reserve(centres * per_state());
    moments_.reserve(Index{centres} * 8 * rules_.channels);
    kept_.reserve(centres * kept());
    temporary_.reserve(teams_ * per_team());
  }

  StageMoments<Real> moments() const override {
    return {moments_.data(), Index{8} * rules_.channels, rules_.channels};
  }

 protected:
  /// Whether the first layer takes the tables' functions, and not the channels.
  bool is_reduced() const { return reduced_ != nullptr; }
  InputShape input_shape() const { return input_; }

  ChunkRows<Real> rows(const Chunk& chunk) const {
    return {
        rules_,
        chunk.centres,
        counts_.data() + tile_launches,
        counts_.data(),
        {0, capacity_, stride_, slots_.data(), states_.data(), gradients_.data(), notes_.data()}};
  }

  void attend(const ChunkWork<Space>& work, const Features<Real>& features) const {
    run_layers(work, false);
    contract<false>(work, "dptab::potential::attention_columns", features);
  }

  void differentiate(const ChunkWork<Space>& work, const Features<Real>& features) const {
    contract<true>(work, "dptab::potential::attention_by_rows", features);
    run_layers(work, true);
  }

 private:
  bool on_tiles() const { return width_ > 0; }

  void reduce_first_layer(const StageSource& source) {
    const int functions = source.tables->first_function.back();
    const int width = OnTiles::reduced_width_for(rules_.channels, functions);
    if (width == 0) return;
    input_ = {functions, width};
    reduced_count_ = static_cast<int>(source.tables->functions.size());
    reduced_ = upload_reduced_layers<Real>(source.descriptor, source.tables->functions, width,
                                           width_, source.uploader);
  }

  Index per_state() const { return Index{capacity_} * stride_; }
  Index kept() const {
    return on_tiles() ? 0 : rules_.layers * ProductSizes(rules_, capacity_).kept_by_layer();
  }
  Index per_team() const {
    return on_tiles() ? TileWorkspace<Real>::values(capacity_, width_)
                      : ProductSizes(rules_, capacity_).temporary();
  }

  int team_size() const {
    if (!on_tiles()) return waves_of<Space>(256 / wave_size_of<Space>()) * wave_size_of<Space>();
    return std::min(int{TileTeams<Real>::most_threads}, capacity_ / tile_rows * squad_size);
  }

  /// As many as run at once; each takes one centre after the other.
  int most_teams() const {
    const int teams = teams_at_once(Space());
    if (!on_tiles()) return teams;
    return teams / 2 * (TileTeams<Real>::per_unit * TileTeams<Real>::most_threads / team_size());
  }

  void run_layers(const ChunkWork<Space>& work, bool backward) const {
    const TeamGrid grid{std::min(teams_, work.chunk.centres), team_size(), 0};
    if (on_tiles()) {
      OnTiles::run(work.space, grid,
                   {rows(work.chunk), work.chunk, tile_layers_, reduced_, reduced_count_,
                    is_reduced() ? input_.width : 0, temporary_.data()},
                   backward);
    } else {
      const AttendByProducts<Real> kernel{rows(work.chunk), product_layers_, kept_.data(),
                                          temporary_.data(), backward};
      run_multiplying_teams(work.space, "dptab::potential::attention_products", grid, kernel);
    }
  }

  template <bool Backward>
  void contract(const ChunkWork<Space>& work, const char* label,
                const Features<Real>& features) const {
    const ContractRows<Real, Backward> kernel{rows(work.chunk),
                                              contraction_,
                                              moments_.data(),
                                              {features.values + first_column_, features.columns}};
    const TeamGrid grid{work.chunk.centres, waves_of<Space>(4) * wave_size_of<Space>(), 0};
    run_teams(work.space, label, grid, per_state(), kernel);
  }

  AttentionRules rules_;
  int width_;  ///< of the kernel on tiles, or 0
  int capacity_;
  int stride_;
  int first_column_;
  InputShape input_{rules_.channels, stride_};
  int teams_ = 0;
  Contraction<Real> contraction_;
  const TileLayer<Real>* tile_layers_ = nullptr;
  const TileLayer<Real>* reduced_ = nullptr;
  int reduced_count_ = 0;
  const ProductLayer<Real>* product_layers_ = nullptr;
  Buffer<int, Space> counts_{"dptab::attention::counts"};
  Buffer<AttentionSlot, Space> slots_{"dptab::attention::slots"};
  Buffer<RowNotes<Real>, Space> notes_{"dptab::attention::notes"};
  Buffer<Real, Space> states_{"dptab::attention::states"};
  Buffer<Real, Space> gradients_{"dptab::attention::gradients"};
  Buffer<Real, Space> moments_{"dptab::attention::moments"};
  Buffer<Real, Space> kept_{"dptab::attention::kept"};
  Buffer<Real, Space> temporary_{"dptab::attention::temporary"};
};

}  // namespace dptab::potential::detail
