#pragma once

// The kernel of a tiled net. A thread has the same rows and columns in every layer, so what it
// keeps in the workspace for a skip or for the way back needs no barrier.

#include "core/run.hpp"
#include "potential/dense/panel.hpp"

namespace dptab::potential::detail {

/// What one launch does. With few rows, the first layer's products have launches of their own, in
/// which several teams share the inputs of the same rows.
enum class Leg { all, first_product, hidden_layers, last_product };

struct TiledWork {
  TiledNetwork net;
  TiledRows rows;
  EnergyTargets targets;
  Leg leg;
  int shares;    ///< the teams that share the first layer
  bool aligned;  ///< whether every row of the inputs is aligned to 16 bytes
  PanelSlots panel;
  ScratchSlot<double> energies;  ///< (block, row)

  KOKKOS_FORCEINLINE_FUNCTION int sharing() const { return leg == Leg::hidden_layers ? 1 : shares; }
};

/// One thread's part in taking `Tiles` tiles of rows through the net.
template <int Tiles, class Team>
class TiledThread {
  static constexpr int team_rows = Tiles * tile_rows;

 public:
  KOKKOS_FORCEINLINE_FUNCTION TiledThread(const Team& team, const TiledWork& work)
      : team_(team),
        work_(work),
        net_(work.net),
        share_(static_cast<int>(team.index()) % work.sharing()),
        first_row_(static_cast<int>(team.index()) / work.sharing() * team_rows),
        place_{team, smaller(work.rows.count - first_row_, team_rows)},
        panel_(place_, work.panel) {}

  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    if (work_.leg == Leg::last_product) {
      DPTAB_NO_UNROLL
      for (int tile = 0; tile < Tiles; ++tile) panel_.put(tile, recall(0, tile));
    } else {
      if (work_.leg == Leg::hidden_layers) {
        add_shares();
      } else {
        first_product();
      }
      if (work_.leg == Leg::first_product) return;
      hidden_layers();
      if (work_.leg == Leg::hidden_layers) return;
    }
    last_product();
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void first_product() const {
    const TiledLayer& layer = net_.layers[0];
    const int stride = work_.shares * net_.blocks;
    Patch sums[Tiles] = {};
    for (int first = share_ * net_.blocks; first < net_.input_blocks; first += stride) {
      const int blocks = smaller(net_.blocks, net_.input_blocks - first);
      if (place_.squad() < blocks) put_inputs(first + place_.squad(), layer.input_scale);
      prefetch_inputs(first + stride + place_.squad());
      team_.barrier();
      panel_.multiply_add(layer.forward, place_.squad() * net_.input_blocks + first, blocks, sums);
      team_.barrier();
    }
    panel_.park(sums);
    if (work_.leg != Leg::first_product) return;
    DPTAB_NO_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) keep(share_, tile, panel_.parked(tile));
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_inputs(int block) const {
    const int end = smaller((block + 1) * block_columns, net_.inputs);
    if (block * block_columns < end && place_.member() < place_.rows)
      team_.prefetch(input_row(place_.member()) + end - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void put_inputs(int block, const float* input_scale) const {
    const Patch scale = place_.by_column(input_scale, block);
    Patch values[Tiles] = {};
    place_.each_in(
        input_row(0), net_.inputs, work_.aligned, block, values,
        [&](const float* address, auto& part) {
          part = team_.template load<std::decay_t<decltype(part)>, Access::streaming>(address);
        });
    DPTAB_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) panel_.put(tile, values[tile] * scale);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_shares() const {
    DPTAB_NO_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) {
      Patch sums{};
      for (int share = 0; share < work_.shares; ++share) {
        const Patch part = recall(share, tile);
        Patch::each([&](int i) { sums[i] += part[i]; });
      }
      panel_.park(tile, sums);
    }
  }

  /// From the first layer's parked products to the derivatives by them.
  KOKKOS_FORCEINLINE_FUNCTION void hidden_layers() const {
    const int last = net_.depth - 1;
    for (int turn = 0; turn <= 2 * last; ++turn) {
      const int index = turn <= last ? turn : 2 * last - turn;
      turn <= last ? activate(index) : chain(index);
      if (turn == 2 * last) break;
      const TileShare* weights =
          turn < last ? net_.layers[index + 1].forward : net_.layers[index].backward;
      Patch sums[Tiles] = {};
      team_.barrier();
      panel_.multiply_add(weights, place_.squad() * net_.blocks, net_.blocks, sums);
      team_.barrier();
      panel_.park(sums);
    }
    team_.barrier();
    for (int row = team_.rank(); row < place_.rows; row += team_.size()) {
      double energy = net_.head_bias;
      for (int block = 0; block < net_.blocks; ++block)
        energy += team_.scratch(work_.energies).load(block * team_rows + row);
      const EnergyTargets& targets = work_.targets;
      targets.energies[targets.atoms[first_row_ + row] * targets.stride] += energy;
    }
  }

  /// Array i of the workspace has the slopes of layer i. The last layer's are used at once, and its
  /// array carries what a skip passes on, forward and back.
  KOKKOS_FORCEINLINE_FUNCTION void activate(int index) const {
    const TiledLayer layer = net_.layers[index];
    const int last = net_.depth - 1;
    const bool passes_on = index < last && net_.layers[index + 1].skip;
    const Patch scale = place_.by_column(layer.output_scale);
    const Patch bias = place_.by_column(layer.bias);
    const Patch timestep = place_.by_column(layer.timestep);
    const Patch onward =
        place_.by_column(index < last ? net_.layers[index + 1].input_scale : net_.head);
    DPTAB_NO_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) {
      const Patch skipped = layer.skip ? recall(last, tile) : Patch{};
      Patch values{};
      Patch slopes = panel_.parked(tile);
      with_activation(layer.activation, [&](auto function) {
        Patch::each([&](int i) {
          const Activated<float> y = function(slopes[i] * scale[i] + bias[i]);
          values[i] = y.value;
          slopes[i] = y.slope;
        });
      });
      Patch::each([&](int i) { values[i] = skipped[i] + values[i] * timestep[i]; });
      if (passes_on) keep(last, tile, values);
      slopes = slopes * timestep * scale;
      if (index < last) {
        keep(index, tile, slopes);
        panel_.put(tile, values * onward);
      } else {
        add_to_energies(tile, values * onward);
        hand_back(index, tile, slopes * onward);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_to_energies(int tile, const Patch& terms) const {
    float sums[2] = {};
    Patch::each([&](int i) { sums[Patch::half_of(i)] += terms[i]; });
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      const double sum = wave_reduce(team_, double{sums[half]}, Sum{}, 4);
      const int at = place_.squad() * team_rows + place_.row(tile, half);
      if (place_.member() % 4 == 0) team_.scratch(work_.energies).store(at, sum);
    }
  }

  /// Takes the parked product of the layer above, and its skip, through this layer's activation.
  KOKKOS_FORCEINLINE_FUNCTION void chain(int index) const {
    const int last = net_.depth - 1;
    const bool passes_on = net_.layers[index].skip;
    const bool receives = net_.layers[index + 1].skip;
    const Patch scale = place_.by_column(net_.layers[index + 1].input_scale);
    const Patch head = receives && index + 1 == last ? place_.by_column(net_.head) : Patch{};
    Patch slopes[Tiles];
    Patch gradients[Tiles];
    DPTAB_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) {
      slopes[tile] = recall(index, tile);
      gradients[tile] = receives && index + 1 < last ? recall(last, tile) : head;
    }
    DPTAB_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) {
      const Patch product = panel_.parked(tile);
      Patch::each([&](int i) { gradients[tile][i] += product[i] * scale[i]; });
      if (passes_on) keep(last, tile, gradients[tile]);
      hand_back(index, tile, gradients[tile] * slopes[tile]);
    }
  }

  /// Gives the derivatives by a layer's products to the product that takes them to its inputs.
  KOKKOS_FORCEINLINE_FUNCTION void hand_back(int index, int tile, const Patch& gradients) const {
    index == 0 && work_.leg == Leg::hidden_layers ? keep(0, tile, gradients)
                                                  : panel_.put(tile, gradients);
  }

  KOKKOS_FORCEINLINE_FUNCTION void last_product() const {
    const TiledLayer& layer = net_.layers[0];
    if (work_.leg == Leg::last_product) team_.barrier();
    for (int block = share_ * net_.blocks + place_.squad(); block < net_.input_blocks;
         block += work_.shares * net_.blocks) {
      Patch sums[Tiles] = {};
      panel_.multiply_add(layer.backward, block * net_.blocks, net_.blocks, sums);
      const Patch scale = place_.by_column(layer.input_scale, block);
      DPTAB_UNROLL
      for (int tile = 0; tile < Tiles; ++tile) sums[tile] = sums[tile] * scale;
      place_.each_in(input_row(0), net_.inputs, work_.aligned, block, sums,
                     [&](float* address, const auto& part) {
                       store_pack<Access::streaming>(team_, address, part);
                     });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION float* input_row(int row) const {
    return work_.rows.inputs + Index{first_row_ + row} * net_.inputs;
  }

  /// An array of the workspace is (block, step, row, column), so that a squad moves whole lines.
  KOKKOS_FORCEINLINE_FUNCTION float* kept_at(int array, int step, int row) const {
    const Index strip = (array * net_.blocks + place_.squad()) * steps_per_block + step;
    return work_.rows.workspace + (strip * work_.rows.count + first_row_) * step_depth +
           place_.column() + Index{row} * step_depth;
  }

  /// nvcc would split a plain store into four, each for a quarter of every sector.
  KOKKOS_FORCEINLINE_FUNCTION void keep(int array, int tile, const Patch& values) const {
    Patch::each_piece([&](int step, int half) {
      const int row = place_.row(tile, half);
      if (row < place_.rows)
        store_pack<Access::streaming>(team_, kept_at(array, step, row), values.pieces[step][half]);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Patch recall(int array, int tile) const {
    Patch values{};
    Patch::each_piece([&](int step, int half) {
      const int row = place_.row(tile, half);
      if (row < place_.rows)
        values.pieces[step][half] = load_pack<piece_size>(team_, kept_at(array, step, row));
    });
    return values;
  }

  const Team& team_;
  const TiledWork& work_;
  const TiledNetwork& net_;
  int share_;
  int first_row_;
  PatchPlace<Team> place_;
  Panel<Tiles, Team> panel_;
};

template <int Tiles>
struct TiledKernel {
  /// The products of one team then overlap the activations of the other.
  static constexpr int min_teams_per_unit = Tiles;

  TiledWork work;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    TiledThread<Tiles, Team>(team, work).run();
  }
};

/// With more than one of `shares`, this takes three launches.
template <int Tiles, class Space>
void run_tiled(const Space& space, const TiledNetwork& net, const TiledRows& rows,
               const EnergyTargets& targets, int shares) {
  ScratchLayout scratch;
  const bool aligned = net.inputs % piece_size == 0 && aligned_to_16_bytes(rows.inputs);
  TiledKernel<Tiles> kernel{{net, rows, targets, Leg::all, shares, aligned,
                             add_panel(scratch, net.blocks, Tiles),
                             scratch.add<double>(net.blocks * Tiles * tile_rows)}};
  const auto run = [&](const char* label, Leg leg) {
    kernel.work.leg = leg;
    const Index teams = divide_up(rows.count, Tiles * tile_rows) * kernel.work.sharing();
    launch(space, label, {teams, net.width(), scratch.bytes()}, kernel);
  };
  if (shares == 1) return run("dptab::potential::fit", Leg::all);
  run("dptab::potential::fit_first_product", Leg::first_product);
  run("dptab::potential::fit_hidden_layers", Leg::hidden_layers);
  run("dptab::potential::fit_last_product", Leg::last_product);
}

}  // namespace dptab::potential::detail
