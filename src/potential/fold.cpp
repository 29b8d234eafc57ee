#include <algorithm>

#include "core/host_loop.hpp"
#include "potential/plan.hpp"
#include "potential/shapes.hpp"

namespace dptab::potential::detail {
namespace {

/// Appends the first `functions` combinations, by `basis`, of the `count` rows at `rows`.
void append_combinations(const dptab::detail::Basis& basis, int functions, const double* rows,
                         int count, Index width, std::vector<double>& result) {
  const std::size_t first = result.size();
  result.resize(first + functions * width);
  const auto combine = [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double* sums = &result[first + k * width];
      for (int m = 0; m < count; ++m) {
        const double factor = basis[k][m];
        if (factor == 0) continue;
        DPTAB_SIMD
        for (Index n = 0; n < width; ++n) sums[n] += factor * rows[m * width + n];
      }
    }
  };
  dptab::detail::run_vectorised(combine, 0, functions);
}

}  // namespace

// D[m, a] is a product of two channels, so both of its indices change basis. The axis channels lie
// in the leading functions, which leaves the second index as short as it was.
Layer fold(const Model& model, const std::vector<DescriptorTables>& tables, const Layer& layer) {
  Layer folded = layer;
  folded.weights.clear();
  const Index width = layer.outputs;
  const double* rows = layer.weights.data();
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const Descriptor& d = model.descriptors[i];
    const dptab::detail::Basis& basis = tables[i].basis;
    if (has_axis(d)) {
      const int axis = d.axis_neuron;
      std::vector<double> half;
      append_combinations(basis, basis.size(), rows, basis.width, axis * width, half);
      for (Index k = 0; k < basis.size(); ++k) {
        append_combinations(basis, std::min(axis, basis.size()), &half[k * axis * width], axis,
                            width, folded.weights);
      }
    } else {
      append_combinations(basis, basis.size(), rows, basis.width, width, folded.weights);
    }
    rows += feature_columns(d, basis.width) * width;
  }
  folded.weights.insert(folded.weights.end(), rows, layer.weights.data() + layer.weights.size());
  folded.inputs = static_cast<int>(static_cast<Index>(folded.weights.size()) / width);
  // The new width must not make a skip of its own.
  folded.resnet = skip_copies(layer) > 0;
  return folded;
}

}  // namespace dptab::potential::detail
