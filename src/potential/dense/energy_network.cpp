#include "core/instantiate.hpp"
#include "potential/dense/energy_layers.hpp"

namespace dptab::potential::detail {

/// A launch for each product, and one for each pass between two of them.
template <class Space>
struct LayersOnTeams {
  const Space& space;
  const Multiplier<Space>& multiplier;

  /// 1, or up to 4 when too few rows fill the GPU.
  template <class Real>
  int waves_per_row(const DeviceLayer<Real>& layer, int rows) const {
    constexpr int per_batch = ColumnBatch<wave_size_of<Space>()>::size * wave_size_of<Space>();
    if (rows > 4 * SpaceTraits<Space>::compute_units(space)) return 1;
    return std::clamp(divide_up(LayerArrays<Real>::span_of(layer), per_batch), 1,
                      waves_of<Space>(4));
  }

  template <class Real>
  void multiply(const Product<Real>& product) const {
    multiplier(space, product);
  }

  template <class Kernel>
  void run(const char* label, int scratch_bytes, const Kernel& kernel) const {
    const int per_row = kernel.arrays.waves_per_row;
    run_waves(space, label, Index{kernel.arrays.rows} * per_row,
              per_row > 1 ? per_row : waves_of<Space>(4), scratch_bytes, kernel);
  }
};

/// Each thread takes a share of the rows. One block after the other goes through the whole net, in
/// the same workspace, which thus stays in the cache.
template <class Space, class Real>
void add_energies_on_threads(const Space& space, const EnergyNetwork<Real>& net,
                             const EnergyRows<Real>& rows) {
  const int share = round_up(divide_up(rows.count, host_threads(space)), host_tile_rows);
  const int block = round_up(even_share(share, host_block_rows), host_tile_rows);
  constexpr Index much_work = 1 << 20;
  for_each_block(space, "dptab::potential::fitting", divide_up(rows.count, share), much_work,
                 [&](Index index, Index /*end*/) {
                   const int begin = static_cast<int>(index) * share;
                   const int end = std::min(begin + share, rows.count);
                   for (int first = begin; first < end; first += block)
                     add_block_energies(net, rows, first, std::min(block, end - first),
                                        rows.workspace + begin * net.workspace_per_row);
                 });
}

template <class Space, class Real>
void add_energies(const Space& space, [[maybe_unused]] const Multiplier<Space>& multiply,
                  const EnergyNetwork<Real>& net, const EnergyRows<Real>& rows) {
  if constexpr (!SpaceTraits<Space>::uses_teams) {
    add_energies_on_threads(space, net, rows);
  } else {
    if constexpr (std::is_same_v<Real, float>) {
      if (net.tiled.depth > 0)
        return add_tiled_energies(space, net.tiled, {rows.count, rows.inputs, rows.workspace},
                                  rows.targets);
    }
    run_layers(LayersOnTeams<Space>{space, multiply}, net, rows.count, rows.inputs, rows.workspace,
               rows.targets);
  }
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(add_energies, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
