// Batches against the same frames one by one, and committees against their members.

#include <cmath>
#include <numeric>
#include <random>

#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::Batch;
using potential::BatchResults;
using testing::HasSubstr;
using FrameList = std::vector<io::Frame>;

struct Stacked {
  explicit Stacked(const FrameList& frames) {
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    for (const io::Frame& frame : frames) {
      append(all.types, frame.types);
      append(all.positions, frame.positions);
      append(all.fparam, frame.fparam);
      append(all.aparam, frame.aparam);
      cells.push_back(frame.cell);
      first_atom.push_back(static_cast<std::int64_t>(all.atoms()));
    }
  }

  Batch batch() const {
    return {first_atom, all.types, all.positions, cells, all.fparam, all.aparam, true};
  }

  io::Frame all;
  std::vector<std::int64_t> first_atom{0};
  std::vector<potential::Cell> cells;
};

std::vector<double> rows(const std::vector<double>& values, std::int64_t first, std::int64_t end,
                         std::int64_t width) {
  return {values.begin() + first * width, values.begin() + end * width};
}

constexpr int shapes = 7;
constexpr int faults = 8;

/// A crystal, an empty frame, a cluster, a slab, a sheared cell, a tiny one, or one with a hole.
io::Frame frame_of_shape(int shape, int most_atoms, std::mt19937& random) {
  const int atoms = shape == 1 ? 0 : shape == 5 ? 2 : 3 + static_cast<int>(random() % most_atoms);
  io::Frame frame = random_frame(atoms, random());
  std::array<double, 9>& cell = frame.cell.vectors;
  if (shape == 1 || shape == 2) frame.cell = {};
  if (shape == 3) frame.cell.periodic[random() % 3] = false;
  for (int a = 0; shape == 4 && a < 3; ++a) cell[6 + a] += 9 * cell[a] - 5 * cell[3 + a];
  for (int a = 0; shape == 5 && a < 9; ++a) cell[a] *= 0.8;
  if (shape == 6) frame.types[0] = potential::no_type;
  for (std::int32_t& type : frame.types) type ^= type >= 0 && random() % 3 == 0 ? 1 : 0;
  std::uniform_real_distribution<double> uniform(-1, 1);
  frame.fparam = {uniform(random), uniform(random)};
  for (int i = 0; i < atoms; ++i) frame.aparam.push_back(uniform(random));
  return frame;
}

io::Frame frame_with_fault(int fault, std::mt19937& random) {
  io::Frame frame = frame_of_shape(fault == 3 ? 2 : 0, 4, random);
  if (fault == 0) frame.positions[4] = NAN;
  if (fault == 1) frame.types[2] = 7;
  if (fault == 2) frame.cell.vectors[0] = 0;
  if (fault == 3) std::copy_n(frame.positions.begin(), 3, frame.positions.begin() + 6);
  if (fault == 4) frame.fparam[1] = INFINITY;
  if (fault == 5) frame.aparam[1] = NAN;
  if (fault == 6) frame.positions[3] = 1e12;
  for (int a = 0; fault == 7 && a < 9; ++a) frame.cell.vectors[a] *= 1e-3;
  return frame;
}

Model model_with_parameters() {
  return random_model(with([](Recipe& r) { r.sel = {9, 10}, r.fparams = 2, r.aparams = 1; }));
}

/// Returns how many frames are bad.
int expect_as_alone(const Potential& potential, const FrameList& frames, const BatchResults& all) {
  const auto evaluator = backend_named(backend_names()[0]).make(potential);
  auto error = all.errors.begin();
  std::int64_t first = 0;
  for (std::int64_t f = 0; f < static_cast<std::int64_t>(frames.size()); ++f) {
    SCOPED_TRACE("frame " + std::to_string(f));
    const auto end = first + static_cast<std::int64_t>(frames[f].atoms());
    Results found{all.energy[f],
                  {},
                  rows(all.forces, first, end, 3),
                  rows(all.atom_energy, first, end, 1),
                  rows(all.atom_virial, first, end, 9),
                  all.status[f]};
    std::copy_n(&all.virial[9 * f], 9, found.virial.begin());
    first = end;
    if (error != all.errors.end() && error->frame == f) {
      EXPECT_EQ(error++->message, error_of([&] { evaluate(*evaluator, frames[f]); }));
      for (const std::vector<double>& values :
           {{found.energy}, virial_of(found), found.forces, found.atom_energy, found.atom_virial})
        EXPECT_THAT(values, testing::Each(testing::IsNan()));
      continue;
    }
    const Results expected = evaluate(*evaluator, frames[f]);
    expect_close(found, expected, 1e-10);
    EXPECT_LE(worst(found.atom_virial, expected.atom_virial), 1e-10);
    EXPECT_EQ(found.status.truncated_atoms, expected.status.truncated_atoms);
    EXPECT_EQ(found.status.close_atoms, expected.status.close_atoms);
    EXPECT_EQ(found.status.closer_than_training, expected.status.closer_than_training);
  }
  return static_cast<int>(error - all.errors.begin());
}

using Batches = OnEachSpace;
DPTAB_ON_EACH_SPACE(Batches);

TEST_P(Batches, give_each_frame_what_it_gives_alone) {
  Model model = model_with_parameters();
  model.min_nbor_dist = 1.5;
  potential::Options options;
  options.table_distance = 1.4;
  options.chunk_atoms = 13;
  for (const Potential& form : {Potential(model, options), exactly(model)}) {
    const auto evaluator = backend.make(form);
    for (unsigned seed = 0; seed < (backend.is_checker() ? 1U : 12U); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      std::mt19937 random(seed);
      FrameList frames;
      for (int i = 0; i < shapes + faults; ++i) {
        frames.push_back(i < shapes ? frame_of_shape(i, backend.is_checker() ? 2 : 30, random)
                                    : frame_with_fault(i - shapes, random));
      }
      std::shuffle(frames.begin(), frames.end(), random);
      EXPECT_EQ(
          expect_as_alone(form, frames, evaluator->evaluate_batch(Stacked(frames).batch())[0]),
          faults);
    }
    if (backend.is_checker()) break;
  }
}

TEST_P(Batches, keep_large_frames_at_the_same_place_apart) {
  // Each has sites enough to be sorted into bins, but the checker is spared most of their atoms.
  FrameList frames{random_frame(1100, 1), random_frame(3), random_frame(1100, 2)};
  for (io::Frame& frame : frames) {
    for (std::size_t i = 12; backend.is_checker() && i < frame.atoms(); ++i)
      frame.types[i] = potential::no_type;
  }
  const Potential potential(random_model());
  const auto evaluator = backend.make(potential);
  EXPECT_EQ(
      expect_as_alone(potential, frames, evaluator->evaluate_batch(Stacked(frames).batch())[0]), 0);
}

TEST_P(Batches, name_a_frame_in_wrong_units_or_with_too_many_images) {
  if (backend.is_checker()) GTEST_SKIP() << "too many sites";
  FrameList frames{random_frame(9), random_frame(27), random_frame(4000), random_frame(5)};
  for (double& x : frames[1].positions) x /= 20;
  for (double& x : frames[1].cell.vectors) x /= 20;
  frames[2].cell.vectors = {0.09, 0, 0, 0, 0.09, 0, 0, 0, 0.09};
  const Potential potential(random_model());
  const auto evaluator = backend.make(potential);
  const BatchResults& found = evaluator->evaluate_batch(Stacked(frames).batch())[0];
  ASSERT_EQ(found.errors.size(), 2);
  EXPECT_THAT(found.errors[0].cause, HasSubstr("in Å?"));
  EXPECT_LT(found.errors[0].atom, 27);
  EXPECT_THAT(found.errors[1].message, HasSubstr("less than 2^31"));
  EXPECT_THAT(found.energy, testing::ElementsAre(
                                testing::DoubleNear(on_cpu(potential, frames[0]).energy, 1e-10),
                                testing::IsNan(), testing::IsNan(),
                                testing::DoubleNear(on_cpu(potential, frames[3]).energy, 1e-10)));
}

TEST(Batch, may_share_one_cell_and_one_fparam_or_be_empty) {
  Model model = random_model(with([](Recipe& r) { r.fparams = 2; }));
  model.fitting.default_fparam = {0.3, 0.3};
  const Potential potential = exactly(model);
  potential::Calculator calculator(potential);
  FrameList frames{frame_for(model, 6), frame_for(model, 6)};
  frames[1].positions[0] += 0.1;
  const Stacked stacked(frames);
  Batch batch = stacked.batch();
  batch.cells.size = 1;
  for (const std::size_t fparams : {2, 0}) {
    batch.fparam.size = fparams;
    EXPECT_EQ(expect_as_alone(potential, frames, calculator.evaluate_batch(batch)), 0);
  }
  batch.cells = {};
  frames[0].cell = frames[1].cell = {};
  EXPECT_EQ(expect_as_alone(potential, frames, calculator.evaluate_batch(batch)), 0);
  EXPECT_THAT(calculator.evaluate_batch({}).energy, testing::IsEmpty());

  // A single system is as before, faults included.
  frames[0].positions[0] = NAN;
  DPTAB_EXPECT_ERROR(calculator.evaluate(frames[0].types, {}, {frames[0].positions}), "atom 0 has");
  EXPECT_NEAR(calculator.evaluate(frames[1].types, {}, {frames[1].positions}).energy,
              on_cpu(potential, frames[1]).energy, 1e-12);
}

TEST(Batch, with_arrays_that_do_not_fit_is_refused) {
  const Model model = model_with_parameters();
  potential::Calculator calculator(exactly(model));
  const auto message = [&](const std::function<void(Stacked&)>& spoil) {
    Stacked stacked({frame_for(model, 3), frame_for(model, 4), frame_for(model, 2)});
    spoil(stacked);
    return error_of([&] { calculator.evaluate_batch(stacked.batch()); });
  };
  EXPECT_THAT(message([](Stacked& s) { s.first_atom[0] = 1; }), HasSubstr("must start with 0"));
  EXPECT_THAT(message([](Stacked& s) { s.first_atom[1] = 8; }), HasSubstr("frame 1 runs from"));
  EXPECT_THAT(message([](Stacked& s) { s.first_atom[3] = 10; }), HasSubstr("types, 9, got 10"));
  EXPECT_THAT(message([](Stacked& s) { s.cells.pop_back(); }), HasSubstr("each of 3 frames"));
  EXPECT_THAT(message([](Stacked& s) { s.all.positions.pop_back(); }), HasSubstr("positions"));
  EXPECT_THAT(message([](Stacked& s) { s.all.aparam.pop_back(); }), HasSubstr("aparam"));
  EXPECT_THAT(message([](Stacked& s) { s.all.fparam.resize(4); }), HasSubstr("fparam"));
  EXPECT_THAT(message([](Stacked& s) { s.all.fparam.clear(); }), HasSubstr("fparam"));
}

TEST_P(Batches, serve_members_of_other_cutoffs_sizes_and_type_orders) {
  Model swapped = random_model(with([](Recipe& r) {
    r.kind = potential::DescriptorKind::se_r, r.rcut = 4.5, r.sel = {20, 22}, r.fitting = {40};
  }));
  swapped.type_map = {"T1", "T0"};
  const std::vector members{exactly(model_with_parameters()), exactly(swapped),
                            exactly(random_model(with([](Recipe& r) { r.sel = {20}; })))};
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  FrameList frames{frame_of_shape(0, 2, random), frame_of_shape(2, 2, random)};
  frames[0].types[1] = 1;
  frames[1].types.assign(frames[1].atoms(), 0);
  const auto committee = backend.make_several(members);
  const std::vector<BatchResults> found = committee->evaluate_batch(Stacked(frames).batch());
  EXPECT_EQ(expect_as_alone(members[0], frames, found[0]), 0);

  for (io::Frame& frame : frames) frame.fparam = frame.aparam = {};
  ASSERT_EQ(found[2].errors.size(), 1);
  EXPECT_EQ(found[2].errors[0].cause, "has type 1, which the model lacks");
  EXPECT_NEAR(found[2].energy[1], on_cpu(members[2], frames[1]).energy, 1e-10);

  for (io::Frame& frame : frames) {
    for (std::int32_t& type : frame.types) type = 1 - type;
  }
  EXPECT_EQ(expect_as_alone(members[1], frames, found[1]), 0);
}

TEST(Committee, steps_its_members_in_any_order_on_one_list) {
  const std::vector members{Potential(random_model()), exactly(random_model(with([](Recipe& r) {
                              r.fitting = {50, 50};
                            })))};
  potential::Committee committee(members, "", {{potential::no_type, 0, 1}, {1, 1, 0}});
  const std::vector<std::int32_t> types{0, 1, 2};
  const std::vector<double> positions{0, 0, 0, 1.5, 0, 0, 0, 2, 0};
  committee.set_neighbours(types, std::vector<std::int64_t>{0, 2, 4, 6},
                           std::vector<std::int32_t>{1, 2, 0, 2, 0, 1});
  const FrameList own{open_frame({potential::no_type, 0, 1}, positions),
                      open_frame({1, 1, 0}, positions)};
  for (const int m : {0, 1, 1, 1, 0, 0, 0, 1})
    expect_close(committee.evaluate(m, {positions}), on_cpu(members[m], own[m]), 1e-11);
  committee.find_neighbours(types, {}, positions);
  for (const int m : {1, 0})
    expect_close(committee.evaluate(m, {positions}), on_cpu(members[m], own[m]), 1e-11);

  DPTAB_EXPECT_ERROR(committee.evaluate(2, {positions}), "between 0 and 1, got 2");
  DPTAB_EXPECT_ERROR(committee.map_types({{0, 2}, {0, 1}}), "holds 2 for model 0");
  DPTAB_EXPECT_ERROR(committee.map_types({{0, 1}, {0}}), "but 1 for model 1");
  DPTAB_EXPECT_ERROR(committee.map_types({{0, 1}}), "each of 2 models");
  DPTAB_EXPECT_ERROR(potential::Committee(std::vector<Potential>()), "at least one model");
}

TEST_P(Batches, describe_atoms_by_what_their_fitting_nets_get) {
  for (const auto kind : {potential::DescriptorKind::se_e2_a, potential::DescriptorKind::se_e3,
                          potential::DescriptorKind::se_atten_v2}) {
    // With one linear layer, an atom's energy tells whether the columns are right and in order.
    Model model = random_model(with([&](Recipe& r) {
      r.kind = kind, r.sel = {4, 5}, r.fitting = {};
    }));
    FrameList frames{random_frame(2), random_frame(3), random_frame(3, 2)};
    frames[1].positions[0] = NAN;
    frames[2].types[2] = potential::no_type;
    const Results expected = reference(model, frames[2]);
    model.atom_exclude_types = {1};
    const auto evaluator = backend.make(exactly(model));
    const potential::BatchDescriptors& found = evaluator->describe(Stacked(frames).batch());
    ASSERT_EQ(found.columns, model.fitting.nets[0].layers[0].inputs);
    for (const int type : {0, 1}) {
      const potential::Layer& layer = model.fitting.nets[type].layers[0];
      const std::vector<double> row = rows(found.values, 5 + type, 6 + type, found.columns);
      const double bias = layer.bias[0] + model.out_bias[type] + model.fitting.bias_atom_e[type];
      EXPECT_NEAR(std::inner_product(row.begin(), row.end(), layer.weights.begin(), bias),
                  expected.atom_energy[type], 1e-11);
    }
    ASSERT_EQ(found.errors.size(), 1);
    EXPECT_THAT(rows(found.values, 2, 5, found.columns), testing::Each(testing::IsNan()));
    EXPECT_THAT(rows(found.values, 7, 8, found.columns), testing::Each(0.0));
    if (backend.is_checker()) break;
  }
}

}  // namespace
}  // namespace dptab::test
