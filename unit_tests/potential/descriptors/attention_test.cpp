// The attention layers in every form and with every option. DeePMD-kit's own results for two such
// models are in cases/.

#include <cmath>
#include <random>

#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::Descriptor;
using potential::DescriptorKind;
using potential::Precision;

struct Shape {
  int channels = 7;
  int hidden = 5;
  int layers = 2;
  int slots = 34;
  double rcut = 4;
  int types = 2;
};

Model attention_model(const Shape& shape = {}) {
  Model model = random_model(with([&](Recipe& r) {
    r.kind = DescriptorKind::se_atten_v2;
    r.embedding = {4, shape.channels};
    r.sel.assign(shape.types, 0);
    r.sel[0] = shape.slots;
    r.rcut = shape.rcut;
  }));
  std::mt19937 engine(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto values = [&](int count, double middle, double reach) {
    std::vector<double> all(count);
    for (double& value : all)
      value = middle + reach * (static_cast<double>(engine()) / 2147483648.0 - 1);
    return all;
  };
  const auto linear = [&](int inputs, int outputs) {
    potential::Layer layer{inputs, outputs, potential::Activation::none, false, {}, {}, {}};
    layer.weights = values(inputs * outputs, 0, 2 / std::sqrt(inputs));
    layer.bias = values(outputs, 0, 0.5);
    return layer;
  };
  for (int i = 0; i < shape.layers; ++i) {
    model.descriptors[0].attention.layers.push_back(
        {linear(shape.channels, shape.hidden), linear(shape.channels, shape.hidden),
         linear(shape.channels, shape.hidden), linear(shape.hidden, shape.channels),
         values(shape.channels, 1, 0.5), values(shape.channels, 0, 0.5), 1e-3, 1.5});
  }
  return model;
}

void make_plain(Descriptor& d) {
  d.kind = DescriptorKind::se_atten;
  d.smooth = false;
}

std::map<std::string, Model> variants() {
  const auto changed = [](const std::function<void(Descriptor&)>& change) {
    Model model = attention_model();
    change(model.descriptors[0]);
    return model;
  };
  return {{"smooth", attention_model()},
          {"plain", changed(make_plain)},
          {"plain_without_cosines_or_lengths", changed([](Descriptor& d) {
             make_plain(d);
             d.attention.dotr = d.attention.normalize = false;
             d.exclude_types = {{0, 0}};
           })},
          {"sharp", changed([](Descriptor& d) { d.attention.layers[0].scaling = 30; })},
          {"lengths_below_the_floor", changed([](Descriptor& d) { d.attention.length_floor = 2; })},
          {"tensorflow", changed([](Descriptor& d) {
             d.gate_radius = d.rcut_smth;
             d.exclude_types = {{1, 1}};
             d.excluded_row = {0.05, 0.06};
             d.attention.mask_diagonal = true;
             d.attention.length_floor = 1e-6;
           })}};
}

Potential in_precision(const Model& model, Precision precision, int chunk_atoms = 0) {
  potential::Options options;
  options.precision = precision;
  options.chunk_atoms = chunk_atoms;
  return Potential(model, options);
}

class Attention : public OnEachSpace {
 protected:
  void expect_forms_to_agree(const Model& model, const io::Frame& frame) const {
    const Results expected = reference(model, frame);
    expect_close(evaluate(exactly(model), frame), expected, 1e-10);
    for (const Precision precision : {Precision::f64, Precision::mixed}) {
      const Potential potential = in_precision(model, precision);
      ASSERT_EQ(potential.report().why_exact, "");
      const Results found = evaluate(potential, frame);
      EXPECT_EQ(found.status.close_atoms, 0);
      expect_close(found, expected, precision == Precision::f64 ? 1e-6 : 1e-4);
    }
  }
};
DPTAB_ON_EACH_SPACE(Attention);

TEST_P(Attention, every_option_gives_the_same_in_every_form) {
  for (const auto& [name, model] : variants()) {
    if (backend.is_checker() && name != "tensorflow") continue;
    SCOPED_TRACE(name);
    expect_forms_to_agree(model, random_frame(backend.is_checker() ? 2 : 27));
  }
}

/// A GPU has kernels for two widths, and multiplies wider rows plainly.
TEST_P(Attention, every_width_and_number_of_rows_gives_the_same_in_every_form) {
  const std::vector<Shape> shapes = backend.is_checker() ? std::vector<Shape>{{33, 3, 1, 6}}
                                                         : std::vector<Shape>{{103, 80, 1, 31},
                                                                              {100, 9, 1, 32},
                                                                              {128, 3, 1, 9},
                                                                              {145, 4, 1, 9},
                                                                              {5, 6, 3, 200, 8}};
  for (const Shape& shape : shapes) {
    SCOPED_TRACE(shape.channels);
    expect_forms_to_agree(attention_model(shape), random_frame(backend.is_checker() ? 2 : 4));
  }
}

/// Matrix units take the first layer's input as these functions, and a CPU as the channels. More
/// types need more functions, and get the wider of two kernels.
TEST_P(Attention, a_few_functions_can_stand_for_the_channels) {
  struct Case {
    Shape shape;
    double tolerance;
    int most_functions;
  };
  const std::vector<Case> cases =
      backend.is_checker()
          ? std::vector<Case>{{{20, 5, 1}, 0.3, 12}}
          : std::vector<Case>{{{100, 9}, 1e-6, 28}, {{100, 9, 2, 34, 4, 4}, 1e-6, 60}};
  for (const Case& c : cases) {
    for (const Precision precision : {Precision::f64, Precision::mixed}) {
      potential::Options options;
      options.precision = precision;
      options.tolerance = c.tolerance;
      const Potential potential(attention_model(c.shape), options);
      EXPECT_LE(potential.report().tables.at(0).functions, c.most_functions);
      const io::Frame frame = random_frame(backend.is_checker() ? 2 : 27);
      expect_close(evaluate(potential, frame), on_cpu(potential, frame),
                   precision == Precision::f64 ? 1e-10 : 1e-4);
    }
  }
}

TEST_P(Attention, the_softmax_runs_over_several_blocks_of_keys) {
  const Model model = attention_model({7, 5, 1, 40, 5.2});
  const io::Frame frame = random_frame(1);
  expect_close(evaluate(exactly(model), frame), reference(model, frame), 1e-10);
}

TEST_P(Attention, atoms_closer_than_the_tables_reach_are_evaluated_exactly) {
  const Model model = attention_model({7, 5, backend.is_checker() ? 1 : 2, 5});
  const io::Frame frame = open_frame({1, 0, 1}, {2, 1, 0, 0, 0, 0, 0.18, 0, 0.24});
  const Results found = evaluate(Potential(model), frame);
  EXPECT_EQ(found.status.close_atoms, 2);
  expect_close(found, reference(model, frame), 1e-6);
}

TEST_P(Attention, padding_whose_statistics_differ_is_not_merged) {
  if (backend.is_checker()) GTEST_SKIP() << "no other kernel runs";
  Model model = attention_model();
  std::vector<double>& davg = model.descriptors[0].davg;
  for (std::size_t i = 0; i < davg.size(); ++i) davg[i] += 0.02 * std::sin(i);
  const io::Frame frame = open_frame({1, 0, 1}, {2, 1, 0, 0, 0, 0, 1, 0, 1});
  expect_close(evaluate(Potential(model), frame), reference(model, frame), 1e-10);
}

/// There a neighbour's R is tiny, while in the plain form its direction counts in full.
TEST_P(Attention, mixed_precision_keeps_its_digits_next_to_the_cutoff) {
  if (backend.is_checker()) GTEST_SKIP() << "no other kernel runs";
  const Model model = variants().at("plain");
  const io::Frame frame = open_frame({1, 0, 1}, {0, 0, 0, 1, 0.5, 0, 2.3997, 0, 3.1996});
  expect_close(evaluate(in_precision(model, Precision::mixed), frame), reference(model, frame),
               1e-4);
}

TEST_P(Attention, results_have_the_same_bits_on_every_run) {
  if (backend.is_checker()) GTEST_SKIP() << "no other kernel runs";
  const io::Frame frame = random_frame(300);
  for (const Precision precision : {Precision::f64, Precision::mixed}) {
    const Potential potential = in_precision(attention_model(), precision, 128);
    const Results first = evaluate(potential, frame);
    const Results second = evaluate(potential, frame);
    EXPECT_EQ(first.forces, second.forces);
    EXPECT_EQ(first.atom_energy, second.atom_energy);
  }
}

TEST(AttentionRules, a_lone_neighbour_gets_nothing_if_the_diagonal_is_masked) {
  const io::Frame pair = open_frame({0, 1}, {0, 0, 0, 1, 0.4, 0.2});
  Model model = attention_model();
  Model without_values = model;
  for (potential::AttentionLayer& layer : without_values.descriptors[0].attention.layers)
    layer.output.weights.assign(layer.output.weights.size(), 0);
  const Results expected = reference(without_values, pair);
  EXPECT_GT(worst(reference(model, pair).forces, expected.forces), 1e-4);
  model.descriptors[0].attention.mask_diagonal = true;
  expect_close(reference(model, pair), expected, 1e-13);
}

TEST(AttentionRules, forces_and_virials_match_finite_differences) {
  for (const auto& [name, model] : variants()) {
    SCOPED_TRACE(name);
    expect_finite_differences(exactly(model), random_frame(4));
  }
}

}  // namespace
}  // namespace dptab::test
