// The model's fields for what differs between DeePMD-kit's back ends and versions. Each is checked
// against a model that reaches the same result without it.

#include <cmath>

#include "potential/dense/jet.hpp"
#include "potential/harness.hpp"
#include "potential/samples.hpp"
#include "potential/tables/type_vectors.hpp"

namespace dptab::test {
namespace {

using potential::Activation;
using potential::DescriptorKind;

class Rules : public OnEachSpace {};
DPTAB_ON_EACH_SPACE(Rules);

TEST_P(Rules, a_float32_switch_rounds_its_start_and_its_width) {
  Model model = random_model();
  model.descriptors[0].rcut_smth = 1.8;
  model.descriptors[0].rcut = 4.1;
  Model rounded = model;
  rounded.descriptors[0].rcut_smth = 1.8F;
  rounded.descriptors[0].rcut = double{1.8F} + double{4.1F - 1.8F};
  const io::Frame frame = random_frame(4);
  const Results expected = reference(rounded, frame);
  ASSERT_GT(worst(reference(model, frame).forces, expected.forces), 1e-10);
  model.descriptors[0].float32_switch = true;
  expect_in_every_form(model, frame, expected);
}

TEST_P(Rules, a_hard_cutoff_counts_a_neighbour_fully_up_to_it_and_not_at_it) {
  Model hard = random_model();
  hard.descriptors[0].rcut_smth = hard.descriptors[0].rcut;
  Model longer = hard;
  longer.descriptors[0].rcut = 5;
  const auto trimer = [](double r) {
    return open_frame({0, 1, 1}, {0, 0, 0, -1.5, 0, 0, r, 0, 0});
  };
  expect_in_every_form(hard, trimer(3.999), reference(longer, trimer(3.999)));
  expect_in_every_form(hard, trimer(4), reference(longer, trimer(9)));
}

TEST_P(Rules, a_changed_sel_keeps_its_divisor) {
  for (const char* name : {"se_e2_a", "se_r"}) {
    Model model = random_model(recipes().at(name));
    Model scaled = model;
    model.descriptors[0].divisor = 60;
    for (auto& net : scaled.fitting.nets) {
      for (double& weight : net.layers[0].weights) weight /= name == std::string("se_r") ? 2 : 4;
    }
    const io::Frame frame = random_frame(3);
    expect_in_every_form(model, frame, reference(scaled, frame));
  }
}

/// For a dimer, another gate is the same as strip values that are scaled by the ratio of the gates.
TEST_P(Rules, the_cubic_gate_follows_its_formula) {
  Model model = random_model(recipes().at("se_atten_v2"));
  potential::Descriptor& d = model.descriptors[0];
  d.strip_values = potential::detail::strip_values(d, 2, 2, 52);
  d.strip = {};
  Model scaled = model;
  d.gate_radius = 1.2;
  for (const double r : {1.0, 2.5}) {
    const double u = (r - 0.5) / 3.5;
    const double sw = 1 + u * u * u * (-10 + u * (15 - 6 * u));
    const double gate = std::min(1.0, 1 - std::pow(1 - 1.2 * sw / r, 3));
    for (std::size_t i = 0; i < d.strip_values.size(); ++i)
      scaled.descriptors[0].strip_values[i] = d.strip_values[i] * gate / sw;
    const io::Frame dimer = open_frame({0, 1}, {0, 0, 0, r, 0, 0});
    EXPECT_NEAR(reference(model, dimer).energy, reference(scaled, dimer).energy, 1e-12);
  }
  d.exclude_types = {{1, 1}};
  d.excluded_row = {0.05, 0.06};
  const io::Frame frame = random_frame(4);
  expect_finite_differences(plainly(model), frame);
  expect_in_every_form(model, frame, reference(model, frame));
}

/// Padding has R = -davg / dstd, so suitable statistics make it stand for an excluded neighbour.
TEST_P(Rules, an_excluded_neighbour_may_have_a_row_of_its_own) {
  Model model =
      random_model(with([](Recipe& r) { r.kind = DescriptorKind::se_atten_v2, r.sel = {1}; }));
  potential::Descriptor& d = model.descriptors[0];
  Model padded = model;
  for (int c = 0; c < 4; ++c) padded.descriptors[0].davg[c] = -0.3 * d.dstd[c];
  d.exclude_types = {{0, 0}};
  d.excluded_row = {0.3};
  expect_in_every_form(model, open_frame({0, 0}, {0, 0, 0, 1, 1, 0}),
                       reference(padded, open_frame({0, 0}, {0, 0, 0, 9, 0, 0})));
}

TEST_P(Rules, the_vacuum_energy_is_that_of_a_descriptor_of_zeros) {
  for (const int parameters : {0, 1}) {
    for (const bool keeps_type_vector : {false, true}) {
      // A first layer of 29 has a skip from the whole input, if there are parameters.
      Model model = random_model(with([&](Recipe& r) {
        r.kind = DescriptorKind::se_atten_v2, r.fparams = r.aparams = parameters;
        r.sel = {5, 5}, r.fitting = {keeps_type_vector ? 29 : 10};
      }));
      const io::Frame frame = frame_for(model, 4);
      Results expected = reference(model, frame);
      potential::Fitting& f = model.fitting;
      f.vacuum_types = {1};
      f.vacuum_keeps_type_vector = keeps_type_vector;
      const std::vector<double> vectors = potential::detail::type_vectors(model.descriptors[0], 2);
      for (const int atom : {1, 3}) {
        std::vector<double> input(24);
        for (int i = 3; i < 6; ++i) input.push_back(keeps_type_vector ? vectors[i] : 0);
        if (parameters > 0) {
          input.push_back((frame.fparam[0] - f.fparam_avg[0]) * f.fparam_inv_std[0]);
          input.push_back((frame.aparam[atom] - f.aparam_avg[0]) * f.aparam_inv_std[0]);
        }
        const double vacuum = potential::detail::values_at(f.nets[1], input)[0];
        expected.atom_energy[atom] -= vacuum;
        expected.energy -= vacuum;
      }
      expect_in_every_form(model, frame, expected);
    }
  }
}

}  // namespace
}  // namespace dptab::test
