#include "potential/samples.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "potential/model/shapes.hpp"

namespace dptab::test {
namespace {

using potential::Activation;
using potential::DescriptorKind;
using potential::Network;

class Source {
 public:
  explicit Source(unsigned seed) : engine_(seed) {}

  std::vector<double> values(std::size_t count, double low, double high) {
    std::vector<double> all(count);
    for (double& value : all)
      value = low + (high - low) * static_cast<double>(engine_()) / 4294967296.0;
    return all;
  }

  Network network(int inputs, const std::vector<int>& widths, Activation activation) {
    Network result;
    for (const int outputs : widths) {
      const double scale = 2 / std::sqrt(inputs + outputs);
      result.layers.push_back({inputs, outputs, activation, true,
                               values(static_cast<std::size_t>(inputs) * outputs, -scale, scale),
                               values(outputs, -1, 1), values(outputs, 0.5, 1)});
      inputs = outputs;
    }
    return result;
  }

 private:
  std::mt19937 engine_;
};

void add_type_vectors(const Recipe& recipe, Source& random, potential::Descriptor& d) {
  const auto traits = potential::detail::traits_of(d.kind);
  const bool strip = recipe.strip || d.kind == DescriptorKind::se_atten_v2;
  d.type_embedding = random.network(static_cast<int>(recipe.sel.size()), {3}, Activation::none);
  d.concat_output_tebd = true;
  d.smooth = d.kind == DescriptorKind::se_atten_v2 || d.kind == DescriptorKind::se_e3_tebd;
  if (!traits.slots_by_type) {
    d.sel = {potential::detail::slots(d)};
    d.padding_type = potential::PaddingType::first_atom;
  } else if (!strip) {
    d.padding_type = potential::PaddingType::block;
  }
  const int inputs = potential::detail::type_inputs(d);
  if (strip) d.strip = random.network(inputs, recipe.embedding, Activation::tanh);
  d.embeddings = {
      random.network(strip ? 1 : 1 + inputs, recipe.embedding, recipe.embedding_activation)};
}

}  // namespace

Recipe with(const std::function<void(Recipe&)>& change) {
  Recipe recipe;
  change(recipe);
  return recipe;
}

const std::map<std::string, Recipe>& recipes() {
  static const std::map<std::string, Recipe> all{
      {"se_e2_a", {}},
      {"se_r", with([](Recipe& r) {
         r.kind = DescriptorKind::se_r, r.embedding = {5, 20};
       })},
      {"se_e3", with([](Recipe& r) {
         r.kind = DescriptorKind::se_e3, r.embedding = {2, 10};
       })},
      {"se_atten_v2", with([](Recipe& r) {
         r.kind = DescriptorKind::se_atten_v2, r.embedding = {4, 52};
       })},
      {"se_atten",
       with([](Recipe& r) { r.kind = DescriptorKind::se_atten, r.type_one_side = false; })},
      {"se_e3_tebd", with([](Recipe& r) {
         r.kind = DescriptorKind::se_e3_tebd, r.embedding = {5, 10};
       })},
      {"se_e3_tebd_strip", with([](Recipe& r) {
         r.kind = DescriptorKind::se_e3_tebd, r.embedding = {2, 10}, r.strip = true;
       })},
      {"blocks_in_concat_mode", with([](Recipe& r) { r.kind = DescriptorKind::se_a_ebd; })},
      {"blocks_in_strip_mode", with([](Recipe& r) {
         r.kind = DescriptorKind::se_a_ebd, r.strip = true, r.type_one_side = false,
         r.embedding = {4, 60};
       })},
      {"strip_without_a_gate",
       with([](Recipe& r) { r.kind = DescriptorKind::se_atten, r.strip = true; })},
      // The skip needs all channels, so tables for pairs of types would gain nothing.
      {"gate_in_the_kernels", with([](Recipe& r) {
         r.kind = DescriptorKind::se_atten_v2, r.embedding = {4, 52}, r.axis = 1, r.fitting = {55};
       })},
      {"a_basis_for_each_network", with([](Recipe& r) {
         r.embedding = {4, 60}, r.axis = 18;
       })},
      {"a_basis_for_each_pair", with([](Recipe& r) {
         r.embedding = {4, 60}, r.axis = 4, r.type_one_side = false;
       })},
      {"more_slots_than_a_wave", with([](Recipe& r) {
         r.rcut = 6.6, r.sel = {70, 70};
       })},
      {"no_slots_for_a_type", with([](Recipe& r) {
         r.sel = {30, 0};
       })},
      {"no_hidden_layer", with([](Recipe& r) { r.fitting = {}; })},
      {"skip_from_the_descriptor", with([](Recipe& r) { r.fitting = {24}; })},
      {"doubling_skips", with([](Recipe& r) {
         r.fitting = {48, 96, 192};
       })},
      {"skips_in_a_row", with([](Recipe& r) {
         r.fitting = {24, 24, 24, 48, 48};
       })},
      {"parameters", with([](Recipe& r) { r.fparams = 2, r.aparams = 1; })},
  };
  return all;
}

potential::Model random_model(const Recipe& recipe) {
  Source random(7);
  const int types = static_cast<int>(recipe.sel.size());
  const int slots = std::accumulate(recipe.sel.begin(), recipe.sel.end(), 0);
  const int width = recipe.embedding.back();
  potential::Descriptor d;
  d.kind = recipe.kind;
  d.rcut = recipe.rcut;
  d.rcut_smth = recipe.rcut_smth;
  d.sel = recipe.sel;
  d.axis_neuron = recipe.axis;
  d.type_one_side = recipe.type_one_side;
  for (int i = 0; i < types * slots; ++i) {
    const int centre = i / slots;
    for (int c = 0; c < (d.kind == DescriptorKind::se_r ? 1 : 4); ++c) {
      d.davg.push_back(c == 0 ? 0.05 + 0.01 * centre : 0);
      d.dstd.push_back(c == 0 ? 0.18 : 0.11 + 0.01 * centre);
    }
  }
  if (potential::detail::traits_of(d.kind).has_type_vector) {
    add_type_vectors(recipe, random, d);
  } else {
    for (int i = 0; i <= potential::detail::network_index(d, types, types - 1, types - 1); ++i)
      d.embeddings.push_back(random.network(1, recipe.embedding, recipe.embedding_activation));
  }
  int inputs = static_cast<int>(potential::detail::feature_columns(d, width)) +
               potential::detail::type_columns(d);

  potential::Model model;
  model.descriptors = {d};
  model.out_bias = random.values(types, -1, 1);
  potential::Fitting& fitting = model.fitting;
  fitting.bias_atom_e = random.values(types, -1, 1);
  fitting.fparam_avg = random.values(recipe.fparams, -1, 1);
  fitting.fparam_inv_std = random.values(recipe.fparams, 1, 2);
  fitting.aparam_avg = random.values(recipe.aparams, -1, 1);
  fitting.aparam_inv_std = random.values(recipe.aparams, 1, 2);
  inputs += recipe.fparams + recipe.aparams;
  for (int type = 0; type < types; ++type) {
    model.type_map.push_back("T" + std::to_string(type));
    Network net = random.network(inputs, recipe.fitting, recipe.fitting_activation);
    const int last = recipe.fitting.empty() ? inputs : recipe.fitting.back();
    net.layers.push_back(
        {last, 1, Activation::none, false, random.values(last, -1, 1), {0.25}, {}});
    fitting.nets.push_back(net);
  }
  return model;
}

io::Frame random_frame(int atoms, unsigned seed) {
  Source random(seed);
  int side = 1;
  while (side * side * side < atoms) ++side;
  const double edge = std::cbrt(14.0 * atoms);
  io::Frame frame;
  frame.cell = {{edge, 0, 0, 0.2 * edge, edge, 0, -0.1 * edge, 0.15 * edge, edge},
                {true, true, true}};
  for (int i = 0; i < atoms; ++i) {
    const std::vector<double> jitter = random.values(3, -0.2, 0.2);
    const std::array<int, 3> place{i % side, i / side % side, i / side / side};
    for (int a = 0; a < 3; ++a) {
      double x = 0;
      for (int b = 0; b < 3; ++b)
        x += (place[b] + jitter[b]) / side * frame.cell.vectors[3 * b + a];
      frame.positions.push_back(x);
    }
    frame.types.push_back(i % 2);
  }
  return frame;
}

io::Frame frame_for(const potential::Model& model, int atoms) {
  io::Frame frame = random_frame(atoms);
  frame.fparam.assign(model.fparams(), 0.3);
  for (int i = 0; i < atoms * model.aparams(); ++i) frame.aparam.push_back(std::sin(i));
  return frame;
}

io::Frame open_frame(std::vector<std::int32_t> types, std::vector<double> positions) {
  io::Frame frame;
  frame.types = std::move(types);
  frame.positions = std::move(positions);
  return frame;
}

}  // namespace dptab::test
