#pragma once

// The way of some rows through an `EnergyNetwork` and back, for any means of multiplying.

#include <array>

#include "core/run.hpp"
#include "potential/dense/network.hpp"

namespace dptab::potential::detail {

/// One layer's arrays, a row for each atom.
template <class Real>
struct LayerArrays {
  DeviceLayer<Real> layer;
  int rows;
  Real* input;        ///< on the way back, dE/dinput
  Real* output;       ///< on the way back, dE/doutput
  Real* inner;        ///< input · weights, then the slopes, then dE/d(input · weights)
  int waves_per_row;  ///< 1, or all of a team

  /// The outputs that belong to one copy of the skip, or all.
  KOKKOS_FORCEINLINE_FUNCTION static int span_of(const DeviceLayer<Real>& layer) {
    return layer.skip_copies == 2 ? layer.inputs : layer.outputs;
  }

  /// At least `rows` for a wave without one. A GPU takes the rows backwards: the product before has
  /// left its last ones in the cache, and the next will start with the first.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Index row_of(const Team& team) const {
    const Index turn = waves_per_row > 1 ? team.index() : item_of_wave(team);
    return Team::wave_size == 1 || turn >= rows ? turn : rows - 1 - turn;
  }

  /// Calls `body(batch, first)` for the outputs from `first` on. A batch counts its columns from
  /// there, which for a skip makes them those of the input.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_batch(const Team& team, const Body& body) const {
    const int span = span_of(layer);
    for (int first = 0; first < layer.outputs; first += span) {
      ColumnBatch<Team::wave_size> batch{team.lane(), span};
      if (waves_per_row > 1) batch.next(team.wave());
      for (; batch.any(); batch.next(waves_per_row)) body(batch, first);
    }
  }
};

/// With a `head`, the last layer gives the energy and starts the backward pass at once.
template <class Real>
struct ActivateLayer {
  static constexpr int min_teams_per_unit = 3;

  LayerArrays<Real> arrays;
  const Real* head;
  double head_bias;
  EnergyTargets targets;
  ReduceSlot<double> energy_slot;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Columns = ColumnBatch<Team::wave_size>;
    const Index row = arrays.row_of(team);
    if (row >= arrays.rows) return;
    const DeviceLayer<Real>& layer = arrays.layer;
    const Real* input = arrays.input + row * layer.inputs;
    double energy = 0;
    arrays.each_batch(team, [&](const Columns& batch, int first) {
      Real* inner = arrays.inner + row * layer.outputs + first;
      const Real* bias = layer.bias + first;
      const Real* timestep = layer.timestep + first;
      Real values[Columns::size] = {};
      Real slopes[Columns::size] = {};
      batch.each([&](int i, int n) { slopes[i] = inner[n] + bias[n]; });
      if (layer.skip_copies > 0) batch.each([&](int i, int n) { values[i] = input[n]; });
      with_activation(layer.activation, [&](auto function) {
        batch.each([&](int i, int n) {
          const Activated<Real> y = function(slopes[i]);
          values[i] += y.value * timestep[n];
          slopes[i] = y.slope * timestep[n];
        });
      });
      if (head == nullptr) {
        Real* output = arrays.output + row * layer.outputs + first;
        batch.each_once([&](int i, int n) { output[n] = values[i]; });
      } else {
        const Real* weights = head + first;
        Real parts[Columns::size] = {};
        batch.each([&](int i, int n) { slopes[i] *= weights[n]; });
        batch.each_once([&](int i, int n) { parts[i] = values[i] * weights[n]; });
        DPTAB_SIMD_SUM(energy)
        for (int i = 0; i < Columns::size; ++i) energy += parts[i];
      }
      batch.each_once([&](int i, int n) { inner[n] = slopes[i]; });
    });
    if (head == nullptr) return;
    const bool shared = arrays.waves_per_row > 1;
    energy =
        shared ? team_reduce(team, energy_slot, energy, Sum{}) : wave_reduce(team, energy, Sum{});
    if ((shared ? team.rank() : team.lane()) == 0)
      targets.energies[targets.atoms[row] * targets.stride] += energy + head_bias;
  }
};

/// Takes dE/doutput through the activation, and through the skip to the input.
template <class Real>
struct ChainLayer {
  LayerArrays<Real> arrays;
  const Real* constant;  ///< a term of dE/doutput that is the same in every row, or null

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Columns = ColumnBatch<Team::wave_size>;
    const Index row = arrays.row_of(team);
    if (row >= arrays.rows) return;
    const DeviceLayer<Real>& layer = arrays.layer;
    Real* input = arrays.input + row * layer.inputs;
    arrays.each_batch(team, [&](const Columns& batch, int first) {
      const Real* output = arrays.output + row * layer.outputs + first;
      Real* inner = arrays.inner + row * layer.outputs + first;
      Real gradients[Columns::size] = {};
      Real slopes[Columns::size] = {};
      batch.each([&](int i, int n) {
        gradients[i] = output[n];
        slopes[i] = inner[n];
      });
      if (constant != nullptr)
        batch.each([&](int i, int n) { gradients[i] += constant[first + n]; });
      batch.each_once([&](int i, int n) { inner[n] = slopes[i] * gradients[i]; });
      if (first > 0) batch.each_once([&](int i, int n) { gradients[i] += input[n]; });
      if (layer.skip_copies > 0 && arrays.input != arrays.output)
        batch.each_once([&](int i, int n) { input[n] = gradients[i]; });
    });
  }
};

/// `runner` has `waves_per_row(layer, rows)`, `multiply(product)` and
/// `run(label, scratch bytes, kernel)`.
template <class Runner, class Real>
void run_layers(const Runner& runner, const EnergyNetwork<Real>& net, int rows, Real* input,
                Real* workspace, const EnergyTargets& targets) {
  const int last = static_cast<int>(net.layers.size()) - 1;
  // One more than `max_layers`, for the layer that a net of a single skip is given.
  std::array<LayerArrays<Real>, max_layers + 1> layers;
  for (int i = 0; i <= last; ++i) {
    const DeviceLayer<Real>& layer = net.layers[i];
    const Index size = rows * padded_width(layer.outputs);
    const int waves = runner.waves_per_row(layer, rows);
    layers[i] = {layer, rows, input, workspace, workspace + size, waves};
    runner.multiply(Product<Real>{input, layer.weights, layers[i].inner, rows, layer.inputs,
                                  layer.outputs, false});
    ScratchLayout scratch;
    const ActivateLayer<Real> kernel{layers[i], i == last ? net.head : nullptr, net.head_bias,
                                     targets, scratch.add_reduction<double>(waves > 1 ? waves : 0)};
    runner.run("dptab::potential::activate", scratch.bytes(), kernel);
    input = workspace;
    workspace += 2 * size;
  }
  const Real* constant = net.head_skip;
  for (int i = last; i >= 0; --i) {
    const DeviceLayer<Real>& layer = net.layers[i];
    if (i < last) {
      // For y = x + f(x), dE/dx starts as dE/dy, so that buffer is reused. The head's constant term
      // is then added again by the layer before.
      const bool in_place = i > 0 && layer.skip_copies == 1;
      if (in_place) layers[i - 1].output = layers[i].input = layers[i].output;
      runner.run("dptab::potential::chain", 0, ChainLayer<Real>{layers[i], constant});
      if (!in_place) constant = nullptr;
    }
    runner.multiply(Product<Real>{layers[i].inner, layer.transposed, layers[i].input, rows,
                                  layer.outputs, layer.inputs, i < last && layer.skip_copies > 0});
  }
}

}  // namespace dptab::potential::detail
