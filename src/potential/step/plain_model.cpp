#include "potential/step/plain_model.hpp"

#include "potential/descriptors/kinds.hpp"
#include "potential/model/shapes.hpp"
#include "potential/model/stored_table.hpp"

namespace dptab::potential::detail {
namespace {

PlainNetwork upload_network(const Network& network, Uploader& uploader) {
  return {uploader.put("dptab::plain::layers", upload_layers<double>(network.layers, uploader)),
          static_cast<int>(network.layers.size()), nullptr};
}

PlainNetwork upload_embedding(const Descriptor& d, const Network& network, Uploader& uploader) {
  if (!network.table) return upload_network(network, uploader);
  PackedTable<double> packed;
  const std::vector<double> values = pack_table(table_data_of(d, *network.table), packed);
  packed.coefficients = uploader.put("dptab::plain::stored_table", values);
  return {nullptr, 0, uploader.put("dptab::plain::stored_grid", std::vector{packed})};
}

}  // namespace

PlainModel upload_plain_model(const Model& model, const TypeSet& in_use, Uploader& uploader) {
  const int types = model.types();
  int columns = 0;
  int widest = 1;
  Index attention_values = 0;
  unsigned has_axis = 0;
  std::vector<PlainDescriptor> descriptors;
  for (const Descriptor& d : model.descriptors) {
    has_axis |= unsigned{traits_of(d).has_axis} << descriptors.size();
    std::vector<PlainNetwork> networks;
    for (const Network& network : d.embeddings) {
      networks.push_back(upload_embedding(d, network, uploader));
      for (const Layer& layer : network.layers)
        widest = std::max({widest, layer.inputs, layer.outputs});
    }
    const auto network_of = [&](int t, int u) { return networks[network_index(d, types, t, u)]; };
    std::vector<PlainAttention> attention;
    if (!d.attention.layers.empty())
      attention_values = std::max(attention_values, attention.emplace_back(d, uploader).size);
    descriptors.push_back({traits_of(d).family,
                           upload_environment(model, d, columns, uploader, in_use),
                           uploader.put_pairs("dptab::plain::embeddings", types, network_of),
                           uploader.put("dptab::plain::attention", attention)});
    columns += static_cast<int>(feature_columns(d, channels(d))) + inner_type_columns(model, d);
    widest = std::max(widest, channels(d));
  }

  std::vector<PlainNetwork> nets;
  Index fitting_values = 0;
  for (const Network& net : model.fitting.nets) {
    nets.push_back(upload_network(net, uploader));
    Index values = output_width(net);
    for (const Layer& layer : net.layers) values += layer.inputs;
    fitting_values = std::max(fitting_values, values);
  }
  const int direction_values = model.tensor_size() > 0 ? 3 * tensor_channels(model) : 0;
  nets.resize(types, PlainNetwork(nets[0]));
  return {static_cast<int>(descriptors.size()),
          uploader.put("dptab::plain::descriptors", descriptors),
          uploader.put("dptab::plain::fitting", nets),
          columns,
          widest,
          PlainLayout(slots(model), widest, attention_values, fitting_values + direction_values),
          upload_contraction(model, uploader),
          has_axis,
          fitting_values};
}

}  // namespace dptab::potential::detail
