#include "potential/model/shapes.hpp"

#include <algorithm>
#include <numeric>

namespace dptab::potential {

namespace detail {

int slots(const Descriptor& d) { return std::accumulate(d.sel.begin(), d.sel.end(), 0); }

int slots(const Model& model) {
  const std::vector<int> sel = model.sel();
  return std::accumulate(sel.begin(), sel.end(), 0);
}

std::vector<int> first_slots(const Descriptor& d) {
  std::vector<int> first{0};
  std::partial_sum(d.sel.begin(), d.sel.end(), std::back_inserter(first));
  return first;
}

double divisor(const Descriptor& d) { return d.divisor.value_or(slots(d)); }

bool embeds_by_centre(const Descriptor& d) {
  return !traits_of(d).has_type_vector && !traits_of(d).embeds_pairs && !d.type_one_side;
}

bool has_stored_tables(const Descriptor& d) {
  return std::any_of(d.embeddings.begin(), d.embeddings.end(),
                     [](const Network& network) { return network.table.has_value(); });
}

int channels(const Descriptor& d) {
  int width = 0;
  for (const Network& network : d.embeddings) width = std::max(width, output_width(network));
  return width;
}

int type_columns(const Descriptor& d) {
  return d.concat_output_tebd ? output_width(d.type_embedding) : 0;
}

int inner_type_columns(const Model& model, const Descriptor& d) {
  return &d == &model.descriptors.back() ? 0 : type_columns(d);
}

int type_inputs(const Descriptor& d) {
  const KindTraits traits = traits_of(d);
  if (!traits.has_type_vector) return 0;
  return (d.type_one_side && !traits.embeds_pairs ? 1 : 2) * output_width(d.type_embedding);
}

long feature_columns(const Descriptor& d, int functions) {
  return long{functions} * (traits_of(d).has_axis ? d.axis_neuron : 1);
}

bool statistics_vary_within_a_block(const Descriptor& d, int types) {
  const int width = traits_of(d).components;
  std::size_t at = 0;
  for (int type = 0; type < types; ++type) {
    for (const int count : d.sel) {
      for (int i = 0; i < count * width; ++i, ++at) {
        if (i >= width && (d.davg[at] != d.davg[at - width] || d.dstd[at] != d.dstd[at - width])) {
          return true;
        }
      }
    }
  }
  return false;
}

int network_index(const Descriptor& d, int types, int first, int second) {
  if (traits_of(d).has_type_vector) return 0;
  if (traits_of(d).embeds_pairs) {
    return std::min(first, second) + types * std::max(first, second);
  }
  return d.type_one_side ? second : first + types * second;
}

bool contains(const std::vector<TypePair>& pairs, int a, int b) {
  return std::any_of(pairs.begin(), pairs.end(), [&](const TypePair& pair) {
    return pair == TypePair{a, b} || pair == TypePair{b, a};
  });
}

bool contains(const std::vector<int>& types, int type) {
  return std::find(types.begin(), types.end(), type) != types.end();
}

int fitting_index(const Model& model, int type) {
  if (contains(model.atom_exclude_types, type) || contains(model.fitting.exclude_types, type)) {
    return -1;
  }
  return model.fitting.nets.size() == 1 ? 0 : type;
}

double energy_bias(const Model& model, int type) {
  if (contains(model.atom_exclude_types, type)) return 0;
  const bool fitted = !model.fitting.nets.empty() && fitting_index(model, type) >= 0;
  return model.out_bias[type] + (fitted ? model.fitting.bias_atom_e[type] : 0) +
         final_bias(model, type);
}

double final_bias(const Model& model, int type) {
  return model.final_bias.empty() ? 0 : model.final_bias[type];
}

int tensor_channels(const Model& model) {
  int sum = 0;
  for (const Descriptor& d : model.descriptors) sum += traits_of(d).has_axis ? channels(d) : 0;
  return sum;
}

int fitting_outputs(const Model& model) {
  if (model.property() == Property::energy) return 1;
  const int width = tensor_channels(model);
  const auto is_square = [&](const Network& net) {
    return output_width(net) == long{width} * width;
  };
  const std::vector<Network>& nets = model.fitting.nets;
  const bool full = model.property() == Property::polarizability &&
                    std::any_of(nets.begin(), nets.end(), is_square);
  return full ? width * width : width;
}

}  // namespace detail
}  // namespace dptab::potential
