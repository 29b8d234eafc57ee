// A block of rows through a fitting net and back, on one CPU thread.

#include "core/host_vector.hpp"
#include "potential/dense/energy_layers.hpp"

namespace dptab::potential::detail {
namespace {

template <class Real>
struct LayersOnHost {
  int vector_bytes;
  const Real* inputs;
  IdleColumns idle;  ///< of the inputs

  static int waves_per_row(const DeviceLayer<Real>& /*layer*/, int /*rows*/) { return 1; }

  void multiply(const Product<Real>& product) const {
    const IdleColumns none;
    multiply_by_panels(product, vector_bytes, product.a == inputs ? idle : none,
                       product.c == inputs ? idle : none);
  }

  template <class Kernel>
  void run(const char* /*label*/, int /*scratch_bytes*/, const Kernel& kernel) const {
    with_vectors_of(vector_bytes, [&](auto /*bytes*/) {
      for (int row = 0; row < kernel.arrays.rows; ++row)
        kernel(SoloTeam(row, kernel.arrays.rows, nullptr, true));
    });
  }
};

}  // namespace

template <class Real>
void add_block_energies(const EnergyNetwork<Real>& net, const EnergyRows<Real>& rows, int first,
                        int count, Real* workspace) {
  Real* inputs = rows.inputs + Index{first} * net.layers[0].inputs;
  EnergyTargets targets = rows.targets;
  targets.atoms += first;
  const LayersOnHost<Real> runner{net.vector_bytes, inputs,
                                  rows.idle ? rows.idle(first, count) : IdleColumns{}};
  run_layers(runner, net, count, inputs, workspace, targets);
}

template decltype(add_block_energies<float>) add_block_energies<float>;
template decltype(add_block_energies<double>) add_block_energies<double>;

}  // namespace dptab::potential::detail
