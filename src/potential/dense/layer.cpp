#include "potential/dense/layer.hpp"

#include "core/host_vector.hpp"
#include "potential/dense/network.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

template <class Real>
std::vector<DeviceLayer<Real>> upload_layers(const std::vector<Layer>& layers, Uploader& uploader,
                                             int vector_bytes) {
  const auto put_matrix = [&](const char* label, const std::vector<double>& matrix, int depth) {
    return vector_bytes > 0 ? uploader.put(label, in_panels<Real>(matrix, depth, vector_bytes))
                            : put_as<Real>(uploader, label, matrix);
  };
  std::vector<DeviceLayer<Real>> uploaded;
  for (const Layer& layer : layers) {
    std::vector<double> transposed(layer.weights.size());
    for (Index i = 0; i < layer.inputs; ++i) {
      for (Index n = 0; n < layer.outputs; ++n)
        transposed[n * layer.inputs + i] = layer.weights[i * layer.outputs + n];
    }
    const auto or_all = [&](const std::vector<double>& values, double standard) {
      return values.empty() ? std::vector<double>(layer.outputs, standard) : values;
    };
    uploaded.push_back(
        {layer.inputs, layer.outputs, skip_copies(layer), activation_of<Real>(layer),
         put_matrix("dptab::layer::weights", layer.weights, layer.inputs),
         put_matrix("dptab::layer::transposed", transposed, layer.outputs),
         put_as<Real>(uploader, "dptab::layer::bias", or_all(layer.bias, 0)),
         put_as<Real>(uploader, "dptab::layer::timestep", or_all(layer.timestep, 1))});
  }
  return uploaded;
}

template <class Real>
EnergyNetwork<Real> upload_energy_network(std::vector<Layer> layers, Uploader& uploader,
                                          Multiplying multiplying) {
  EnergyNetwork<Real> net;
  std::vector<double> head{1};
  // A linear output layer becomes the head, and needs no matrix product. The way back from the head
  // leaves its skip to the layer before, so a first layer with a skip cannot be the last as well.
  const Layer& output = layers.back();
  if (output.activation == Activation::none && output.timestep.empty() &&
      skip_copies(output) == 0 && layers.size() > (skip_copies(layers[0]) > 0 ? 2U : 1U)) {
    head = output.weights;
    net.head_bias = output.bias.empty() ? 0 : output.bias[0];
    layers.pop_back();
  }
  if (std::is_same_v<Real, float> && multiplying == Multiplying::by_tiles && suits_tiles(layers)) {
    net.tiled = upload_tiled_network(layers, head, net.head_bias, uploader);
    net.workspace_per_row = Index{net.tiled.arrays} * net.tiled.width();
    return net;
  }
  if (layers.size() == 1 && skip_copies(layers[0]) > 0) {
    layers.push_back({1, 1, Activation::none, false, {1}, {}, {}});
  }
  if (multiplying == Multiplying::by_panels) net.vector_bytes = widest_vector_bytes();
  net.layers = upload_layers<Real>(layers, uploader, net.vector_bytes);
  net.workspace_per_row = workspace_per_row(net.layers);
  net.head = put_as<Real>(uploader, "dptab::fitting::head", head);
  if (skip_copies(layers.back()) > 0) {
    std::vector<double> passed(layers.back().inputs);
    for (std::size_t n = 0; n < head.size(); ++n) passed[n % passed.size()] += head[n];
    net.head_skip = put_as<Real>(uploader, "dptab::fitting::head_skip", passed);
  }
  return net;
}

template decltype(upload_layers<float>) upload_layers<float>;
template decltype(upload_layers<double>) upload_layers<double>;
template decltype(upload_energy_network<float>) upload_energy_network<float>;
template decltype(upload_energy_network<double>) upload_energy_network<double>;

}  // namespace dptab::potential::detail
