#pragma once

// Networks on many rows at once: a matrix product for each layer, and one pass over the values
// between two products. Each function is ordered on `space` and does not block.

#include <functional>

#include "potential/dense/layer.hpp"
#include "potential/dense/multiply.hpp"
#include "potential/dense/panel_product.hpp"
#include "potential/dense/tiled_network.hpp"

namespace dptab::potential::detail {

/// A network of any output width. Without layers it gives zeros.
struct DenseNetwork {
  std::vector<DeviceLayer<double>> layers;
  int inputs = 0;
  int outputs = 0;
};

/// The arrays of one pass through a network.
struct NetworkRows {
  int count;
  double* inputs;     ///< (count, inputs)
  double* outputs;    ///< (count, outputs)
  double* workspace;  ///< `workspace_per_row` values for each row
};

template <class Space>
void forward(const Space& space, const Multiplier<Space>& multiply, const DenseNetwork& network,
             const NetworkRows& rows);

/// After `forward`, with dE/doutputs in place of the outputs: puts dE/dinputs in place of the
/// inputs.
template <class Space>
void backward(const Space& space, const Multiplier<Space>& multiply, const DenseNetwork& network,
              const NetworkRows& rows);

/// A network whose one output is the energy itself, so that its way back can start within its last
/// layer. The energy is the product of that layer's outputs with `head`, plus `head_bias`.
template <class Real>
struct EnergyNetwork {
  std::vector<DeviceLayer<Real>> layers;
  const Real* head = nullptr;
  const Real* head_skip = nullptr;  ///< what the last layer's skip passes back, or null
  double head_bias = 0;
  TiledNetwork tiled;           ///< if it has layers, it stands for all of the above
  Index workspace_per_row = 0;  ///< in values
  int vector_bytes = 0;         ///< on a CPU, whose weights are in panels of such vectors
};

/// How a space multiplies by a fitting net's weights.
enum class Multiplying { by_panels, by_products, by_tiles };

template <class Space>
constexpr Multiplying multiplying_on() {
  if (!SpaceTraits<Space>::uses_teams) return Multiplying::by_panels;
  return multiplies_tiles<Space>() ? Multiplying::by_tiles : Multiplying::by_products;
}

template <class Real>
EnergyNetwork<Real> upload_energy_network(std::vector<Layer> layers, Uploader& uploader,
                                          Multiplying multiplying);

/// The arrays of one pass through a fitting net.
template <class Real>
struct EnergyRows {
  int count;
  Real* inputs;
  Real* workspace;  ///< `workspace_per_row` values for each row
  EnergyTargets targets;
  /// If it is given, the inputs that are zero in `count` rows from `first` on, and may stay so.
  std::function<IdleColumns(int first, int count)> idle;
};

/// Adds the energies of the rows to their targets, and puts dE/dinputs in place of the inputs.
template <class Space, class Real>
void add_energies(const Space& space, const Multiplier<Space>& multiply,
                  const EnergyNetwork<Real>& net, const EnergyRows<Real>& rows);

/// Enough rows to pay for reading the weights, and few enough to stay in a core's cache.
inline constexpr int host_block_rows = 64;

/// The same for `count` rows from `first` on, on the calling thread and with a workspace for those.
template <class Real>
void add_block_energies(const EnergyNetwork<Real>& net, const EnergyRows<Real>& rows, int first,
                        int count, Real* workspace);

}  // namespace dptab::potential::detail
