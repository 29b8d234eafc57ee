// Dipoles and polarizabilities, pair tables and linear models.

#include <cmath>
#include <dptab/io/file.hpp>
#include <dptab/io/model.hpp>

#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::Member;
using potential::PairTable;

const std::string folder = DPTAB_MODEL_CASES "/../../io/models/mixtures/data/";

/// The energy (1 + t + u) (3 - r)^3 between types t and u, from 0.1 to 3 Å.
PairTable cubic_table() {
  PairTable table;
  table.start = table.step = 0.1;
  for (const double strength : {1, 2, 2, 3}) {
    for (int row = 0; row < 29; ++row) {
      const double left = 2.9 - 0.1 * row;
      for (const double c : {-1e-3, 0.03 * left, -0.3 * left * left, left * left * left})
        table.coefficients.push_back(strength * c);
    }
  }
  table.bias = {0.3, -0.2};
  table.softmin_length = 0.2;
  table.switch_start = 0.8;
  table.switch_end = 2.2;
  return table;
}

Model with_table() {
  Model model = random_model();
  model.pair_table = cubic_table();
  model.final_bias = {2, 5};
  return model;
}

Model without_networks() {
  Model model;
  model.type_map = {"O", "H"};
  model.out_bias = {0.5, 0.25};
  return model;
}

Model table_alone() {
  Model model = without_networks();
  model.pair_table = cubic_table();
  model.pair_table->rcut = 4.5;
  model.pair_table->sel = 60;
  return model;
}

Model linear_model() {
  Model model = without_networks();
  const Model short_range = random_model(with([](Recipe& r) { r.rcut = 3, r.fparams = 2; }));
  model.members = {{with_table(), 0.5, {}}, {short_range, -2, {1, 0}}, {table_alone(), 0.25, {}}};
  return model;
}

class Mixtures : public OnEachSpace {
 protected:
  Results evaluate_tensor(const Potential& potential, const io::Frame& frame) const {
    return backend.make(potential)->evaluate(frame.types, frame.cell,
                                             {frame.positions, frame.fparam, frame.aparam});
  }
};
DPTAB_ON_EACH_SPACE(Mixtures);

TEST_P(Mixtures, tensors_match_deepmd_kit_in_every_form) {
  for (const std::string name :
       {"dipole_options", "dipole_hybrid", "polar_full", "polar_no_shift"}) {
    SCOPED_TRACE(name);
    const Model model = io::read_model(folder + name + ".pt");
    // The frame has pairs that are too close for the tables.
    const io::Frame frame = *io::FrameReader(folder + name + ".h5", model.type_map).next();
    const io::File file(folder + name + ".h5");
    potential::Options mixed;
    mixed.precision = potential::Precision::mixed;
    mixed.chunk_atoms = 4;
    for (const auto& [potential, tolerance] : {std::pair{plainly(model), 1e-11},
                                               {exactly(model), 1e-11},
                                               {Potential(model), 1e-7},
                                               {Potential(model, mixed), 1e-4}}) {
      const Results found = evaluate_tensor(potential, frame);
      const io::Group expected = file.group(frame.name);
      EXPECT_LE(worst(found.atom_tensor, expected.read("atom_tensor").values), tolerance);
      EXPECT_LE(worst(found.tensor, expected.read("tensor").values), 10 * tolerance);
      EXPECT_EQ(found.status.close_atoms > 0, tolerance > 1e-11);
      EXPECT_TRUE(found.forces.empty() && std::isnan(found.energy));
    }
  }
}

TEST_P(Mixtures, a_pair_table_gives_the_same_in_every_form) {
  const io::Frame frame = random_frame(6);
  expect_in_every_form(with_table(), frame, reference(with_table(), frame));
}

TEST_P(Mixtures, the_networks_rest_where_the_table_has_taken_over) {
  const Results found =
      evaluate(Potential(with_table()), open_frame({0, 1}, {0, 0, 0, 0.25, 0, 0}));
  const double pair = 2 * std::pow(2.75, 3);
  EXPECT_LE(worst(found.atom_energy, {pair / 2 + 2.3, pair / 2 + 4.8}), 1e-13);
  EXPECT_LE(worst(found.forces, {-3 * pair / 2.75, 0, 0, 3 * pair / 2.75, 0, 0}), 1e-12);
  EXPECT_EQ(found.status.close_atoms, 0);
}

TEST_P(Mixtures, tensorflow_splits_the_virial_of_a_pair) {
  // Only the first atom has an energy, so the pair has one term.
  Model model = table_alone();
  model.atom_exclude_types = {1};
  const io::Frame pair = open_frame({0, 1}, {0, 0, 0, 1, 0, 0});
  for (const auto& [truncation, of_centre] : {std::pair{potential::Truncation::nearest_overall, 0},
                                              {potential::Truncation::nearest_by_type, 6}}) {
    model.truncation = truncation;
    const Results found = evaluate(exactly(model), pair);
    EXPECT_NEAR(found.atom_virial[0], of_centre, 1e-11);
    EXPECT_NEAR(found.atom_virial[9], 12 - of_centre, 1e-11);
  }
}

TEST_P(Mixtures, a_pair_before_the_table_is_an_error) {
  DPTAB_EXPECT_ERROR(evaluate(exactly(with_table()), open_frame({0, 1}, {0, 0, 0, 0.05, 0, 0})),
                     "atoms 0 and 1 are closer than the first row of the model's pair table");
}

TEST_P(Mixtures, a_linear_model_is_the_weighted_sum_of_its_members) {
  const Model model = linear_model();
  const io::Frame frame = frame_for(model, 6);

  Results sum{0, {}, std::vector<double>(18), {}, std::vector<double>(54), {}};
  for (const int type : frame.types)
    sum.energy += sum.atom_energy.emplace_back(model.out_bias[type]);
  for (const Member& member : model.members) {
    io::Frame own = frame;
    for (std::int32_t& type : own.types) type = member.type_for(type);
    own.fparam.resize(member.model.fparams());
    const Results part = reference(member.model, own);
    const auto add = [&](auto& to, const auto& from) {
      for (std::size_t i = 0; i < to.size(); ++i) to[i] += member.weight * from[i];
    };
    sum.energy += member.weight * part.energy;
    add(sum.virial, part.virial);
    add(sum.forces, part.forces);
    add(sum.atom_energy, part.atom_energy);
    add(sum.atom_virial, part.atom_virial);
  }
  const Results found = evaluate(exactly(model), frame);
  expect_close(found, sum, 1e-11);
  EXPECT_LE(worst(found.atom_virial, sum.atom_virial), 1e-11);
  expect_close(evaluate(Potential(model), frame), sum, 1e-6);
}

TEST(Mixture, forces_and_virials_follow_the_energy) {
  for (const Model& model : {with_table(), table_alone(), linear_model()})
    expect_finite_differences(exactly(model), frame_for(model, 12));
  // Between these distances the soft minimum's sum of weights is at its floor.
  Model floored = with_table();
  floored.pair_table->softmin_floor = 1e-4;
  const io::Frame pair = open_frame({0, 1}, {0, 0, 0, 1.9, 0.5, 0.1});
  EXPECT_GT(worst(reference(floored, pair).forces, reference(with_table(), pair).forces), 0.1);
  expect_finite_differences(exactly(floored), pair);
}

TEST(Mixture, a_linear_model_answers_for_its_members) {
  Model model = linear_model();
  EXPECT_EQ(model.cutoff(), 4.5);
  EXPECT_EQ(model.sel(), std::vector{60});
  EXPECT_EQ(model.fparams(), 2);
  EXPECT_EQ(Potential(model).report().tables.size(), 2U);
  model.members[1].model.fitting.default_fparam = {1, 2};
  EXPECT_EQ(model.default_fparam(), (std::vector{1.0, 2.0}));
  model.members.erase(model.members.begin());
  model.members.pop_back();
  EXPECT_EQ(model.sel(), (std::vector{16, 14}));
}

TEST(Mixture, a_batch_gives_what_its_frames_give) {
  for (const Model& model : {io::read_model(folder + "polar_full.pt"), linear_model()}) {
    potential::Calculator calculator(exactly(model));
    const io::Frame frame = frame_for(model, 8);
    const std::vector<std::int64_t> first{0, 3, 8};
    const potential::BatchResults all = calculator.evaluate_batch(
        {first, frame.types, frame.positions, {&frame.cell, 1}, frame.fparam});
    const Results& last = calculator.evaluate({frame.types.data() + 3, 5}, frame.cell,
                                              {{frame.positions.data() + 9, 15}, frame.fparam});
    const auto expect_tail = [](const std::vector<double>& found, const std::vector<double>& tail) {
      ASSERT_GE(found.size(), tail.size());
      EXPECT_LE(worst({found.end() - static_cast<long>(tail.size()), found.end()}, tail), 1e-12);
    };
    expect_tail(all.tensor, last.tensor);
    expect_tail(all.atom_tensor, last.atom_tensor);
    expect_tail(all.forces, last.forces);
    EXPECT_EQ(all.tensor.size(), 2U * model.tensor_size());
    EXPECT_EQ(all.energy.empty(), model.tensor_size() > 0);
    if (!all.energy.empty()) expect_tail(all.energy, {last.energy});
  }
}

TEST(Mixture, what_does_not_fit_is_refused_by_name) {
  const auto expect = [](Model model, const std::function<void(Model&)>& spoil, const char* text) {
    spoil(model);
    DPTAB_EXPECT_ERROR(validate(model), text);
  };
  const Model polar = io::read_model(folder + "polar_full.pt");
  expect(
      polar, [](Model& m) { m.fitting.tensor.scale.pop_back(); }, "scale must hold 3 values");
  expect(
      polar,
      [](Model& m) {
        m.fitting.property = potential::Property::dipole;
        m.fitting.tensor = {};
      },
      "must have 8 outputs, got 64");
  expect(
      with_table(), [](Model& m) { m.pair_table->switch_end = 0.5; }, "sw_rmax less sw_rmin");
  expect(
      with_table(), [](Model& m) { m.pair_table->coefficients.pop_back(); }, "tab_data must hold");
  expect(
      linear_model(),
      [](Model& m) {
        m.members[1].types = {0, 2};
      },
      "member 1: its types");
  expect(
      linear_model(), [&](Model& m) { m.members[0].model = polar; }, "only energies are summed");
  expect(
      linear_model(), [](Model& m) { m.members.resize(17, Member(m.members[2])); },
      "members must be between 1 and 16");
  DPTAB_EXPECT_ERROR(require_energy("file", polar), "file: this is a polarizability model");
  DPTAB_EXPECT_ERROR(on_cpu(exactly(polar), random_frame(4)), "derivatives by position");
}

}  // namespace
}  // namespace dptab::test
