#include "core/host_loop.hpp"
#include "potential/model/shapes.hpp"
#include "potential/tables/products.hpp"

namespace dptab::potential::detail {
namespace {

/// Each function's combination of `rows` (channels, width).
std::vector<double> combinations(const Basis& functions, const double* rows, Index width) {
  std::vector<double> result(functions.size() * width);
  const auto combine = [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double* sums = &result[k * width];
      for (int m = 0; m < functions.width; ++m) {
        const double factor = functions[k][m];
        if (factor == 0) continue;
        DPTAB_SIMD
        for (Index n = 0; n < width; ++n) sums[n] += factor * rows[m * width + n];
      }
    }
  };
  run_vectorised(combine, 0, functions.size());
  return result;
}

Layer fold_for(const Model& model, const std::vector<DescriptorTables>& tables, std::size_t type) {
  const Network& net = model.fitting.nets[type % model.fitting.nets.size()];
  if (net.layers.empty()) return {};
  const Layer& layer = net.layers[0];
  // The new width must not make a skip of its own.
  Layer folded{0,  layer.outputs, layer.activation, skip_copies(layer) > 0,
               {}, layer.bias,    layer.timestep,   layer.threshold};
  const double* rows = layer.weights.data();
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const Basis& own = tables[i].functions[type % tables[i].functions.size()];
    const KindTraits traits = traits_of(model.descriptors[i]);
    const Basis functions = traits.reduces_columns ? own : Basis::identity(own.width);
    const Index per_channel = feature_columns(model.descriptors[i], 1) * layer.outputs;
    std::vector<double> weights = combinations(functions, rows, per_channel);
    if (traits.has_axis && traits.reduces_columns) {
      const std::vector<Products>& products = tables[i].products;
      weights = weights_for(products[type % products.size()], std::move(weights), layer.outputs);
    }
    folded.weights.insert(folded.weights.end(), weights.begin(), weights.end());
    rows += functions.width * per_channel;
    const Index of_type = Index{inner_type_columns(model, model.descriptors[i])} * layer.outputs;
    folded.weights.insert(folded.weights.end(), rows, rows + of_type);
    rows += of_type;
  }
  folded.weights.insert(folded.weights.end(), rows, layer.weights.data() + layer.weights.size());
  folded.inputs = static_cast<int>(folded.weights.size() / layer.outputs);
  return folded;
}

}  // namespace

std::vector<Layer> fold(const Model& model, const std::vector<DescriptorTables>& tables,
                        const TypeSet& in_use) {
  std::size_t count = model.fitting.nets.size();
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (traits_of(model.descriptors[i]).reduces_columns)
      count = std::max(count, tables[i].functions.size());
  }
  std::vector<Layer> layers(count);
  for (std::size_t type = 0; type < count; ++type) {
    if (count == 1 || in_use[type]) layers[type] = fold_for(model, tables, type);
  }
  return layers;
}

}  // namespace dptab::potential::detail
