// Neighbour lists, cells, and the faults that come with them.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "potential/harness.hpp"
#include "potential/neighbours/lattice.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

class Neighbours : public OnEachSpace {
 protected:
  Model model = random_model();
  Potential potential{model};
};
DPTAB_ON_EACH_SPACE(Neighbours);

std::vector<double> repeated(const std::vector<double>& values, int copies) {
  std::vector<double> all;
  for (int copy = 0; copy < copies; ++copy) all.insert(all.end(), values.begin(), values.end());
  return all;
}

/// Only the first atom is a centre, and all others are its neighbours in a shuffled order.
Results evaluate_first(Evaluator& evaluator, const io::Frame& frame, unsigned seed) {
  std::vector<std::int32_t> indices(frame.atoms() - 1);
  std::iota(indices.begin(), indices.end(), 1);
  std::shuffle(indices.begin(), indices.end(), std::mt19937(seed));
  const std::vector<std::int64_t> offsets{0, static_cast<std::int64_t>(indices.size())};
  evaluator.set_neighbours(frame.types, offsets, indices);
  return evaluator.evaluate({frame.positions, {}, {}, true});
}

/// An atom with `count` neighbours on a spiral whose radius grows with the index.
io::Frame spiral(int count) {
  io::Frame frame = open_frame({0}, {0, 0, 0});
  for (int i = 0; i < count; ++i) {
    const double r = 1 + 2.9 * i / count;
    frame.types.push_back(i % 2);
    frame.positions.insert(frame.positions.end(),
                           {r * std::cos(i) * std::sin(2.3 * i),
                            r * std::sin(i) * std::sin(2.3 * i), r * std::cos(2.3 * i)});
  }
  return frame;
}

TEST_P(Neighbours, a_cell_smaller_than_the_cutoff_equals_its_supercell) {
  const io::Frame frame = random_frame(2);
  const std::array<int, 3> copies{backend.is_checker() ? 2 : 5, 3, backend.is_checker() ? 1 : 19};
  const int count = copies[0] * copies[1] * copies[2];
  const Results one = evaluate(potential, frame);
  const Results many = evaluate(potential, io::replicate(frame, copies));
  EXPECT_LE(worst(many.forces, repeated(one.forces, count)), 1e-10);
  EXPECT_LE(worst(many.atom_energy, repeated(one.atom_energy, count)), 1e-12);
  EXPECT_LE(worst(many.atom_virial, repeated(one.atom_virial, count)), 1e-10);
  EXPECT_NEAR(many.energy, count * one.energy, 1e-10);
  for (int i = 0; i < 9; ++i) {
    EXPECT_NEAR(many.virial[i], count * one.virial[i], 1e-10);
    EXPECT_NEAR(one.atom_virial[i] + one.atom_virial[9 + i], one.virial[i], 1e-10);
  }
}

TEST_P(Neighbours, any_choice_of_lattice_vectors_and_images_gives_the_same) {
  const io::Frame frame = random_frame(5);
  io::Frame skewed = frame;
  for (int a = 0; a < 3; ++a) {
    skewed.cell.vectors[3 + a] += 3 * frame.cell.vectors[a];
    skewed.cell.vectors[6 + a] *= -1;
    skewed.positions[a] -= 40 * frame.cell.vectors[6 + a];
  }
  expect_close(evaluate(potential, skewed), evaluate(potential, frame), 1e-10);
}

TEST_P(Neighbours, a_strongly_sheared_basis_costs_no_more_than_the_plain_one) {
  io::Frame frame = random_frame(2);
  frame.cell.vectors = {3, 0, 0, 0, 3, 0, 0, 0, 3};
  for (const double k : {9.0, 300.0, 3e4}) {
    io::Frame sheared = frame;
    sheared.cell.vectors = {3, 0, 0, k, 3, 0, -2 * k, k, 3};
    expect_close(evaluate(potential, sheared), evaluate(potential, frame), 1e-10);
    const auto lattice = potential::detail::make_lattice(sheared.cell, 6);
    EXPECT_THAT(lattice.reach, testing::Each(testing::DoubleNear(2, 1e-5)));
  }
}

TEST_P(Neighbours, a_crowd_is_refused_before_it_is_searched) {
  if (backend.is_checker()) GTEST_SKIP() << "too many atoms for the checker";
  constexpr int atoms = 200000;
  io::Frame crowd = open_frame(std::vector<std::int32_t>(atoms), std::vector<double>(3 * atoms, 1));
  DPTAB_EXPECT_ERROR(evaluate(potential, crowd), "are at the same place");
  for (int i = 0; i < atoms; ++i) crowd.positions[3 * i] += 1e-5 * i;
  DPTAB_EXPECT_ERROR(evaluate(potential, crowd), "more than 8192 atoms and periodic images");
}

TEST_P(Neighbours, a_pair_closer_than_any_in_training_is_counted) {
  model.min_nbor_dist = 1.5;
  for (const Potential& form : {Potential(model), exactly(model)}) {
    for (const double r : {1.49, 1.5}) {
      const Results found = evaluate(form, open_frame({0, 1, 0}, {0, 0, 0, r, 0, 0, -2, 0, 0}));
      EXPECT_EQ(found.status.closer_than_training, r < 1.5 ? 2 : 0);
    }
  }
}

/// All neighbours of type 0 are nearer than those of type 1, and more than the sum of `sel`.
TEST_P(Neighbours, truncation_by_type_keeps_the_nearest_of_each) {
  const auto shells = [](int near, int far) {
    io::Frame frame = open_frame({0}, {0, 0, 0});
    for (int type = 0; type < 2; ++type) {
      for (int i = 0; i < (type == 0 ? near : far); ++i) {
        const double r = 1 + 1.5 * type + 0.004 * i;
        frame.types.push_back(type);
        frame.positions.insert(frame.positions.end(),
                               {r * std::cos(i) * std::sin(2.3 * i),
                                r * std::sin(i) * std::sin(2.3 * i), r * std::cos(2.3 * i)});
      }
    }
    return frame;
  };
  const Results expected = evaluate_first(*backend.make(potential), shells(14, 16), 1);
  model.truncation = potential::Truncation::nearest_by_type;
  const auto by_type = backend.make(Potential(model));
  EXPECT_EQ(evaluate_first(*by_type, shells(14, 16), 1).status.truncated_atoms, 0);
  for (const auto& [near, far] : {std::pair{31, 16}, std::pair{250, 16}, std::pair{40, 200}}) {
    const Results found = evaluate_first(*by_type, shells(near, far), near);
    EXPECT_EQ(found.energy, expected.energy);
    EXPECT_EQ(virial_of(found), virial_of(expected));
    EXPECT_EQ(found.status.truncated_atoms, 1);
  }
  EXPECT_EQ(evaluate_first(*backend.make(potential), shells(31, 16), 1).energy,
            evaluate_first(*backend.make(potential), shells(14, 0), 1).energy);
}

TEST_P(Neighbours, an_open_axis_equals_a_wide_vacuum) {
  io::Frame slab = random_frame(5);
  io::Frame vacuum = slab;
  slab.cell.periodic[2] = false;
  std::fill_n(slab.cell.vectors.begin() + 6, 3, 0);
  vacuum.cell.vectors[8] = 1e5;
  expect_close(evaluate(potential, slab), evaluate(potential, vacuum), 1e-9);
}

TEST_P(Neighbours, distant_atoms_cost_nothing_and_change_nothing) {
  const Results near = evaluate(potential, open_frame({0, 1, 0}, {0, 0, 0, 1, 1, 0, 9, 0, 0}));
  expect_close(evaluate(potential, open_frame({0, 1, 0}, {0, 0, 0, 1, 1, 0, -1e300, 1e12, 0})),
               near, 0);
}

TEST_P(Neighbours, bins_find_what_a_look_at_all_sites_finds) {
  const io::Frame distant = open_frame({0, 1, 0}, {0, 0, 0, 1, 1, 0, -1e300, 1e12, 0});
  for (io::Frame frame : {random_frame(backend.is_checker() ? 3 : 20), distant}) {
    Results expected = evaluate(potential, frame);
    // Atoms without a type change nothing, but make the frame large enough for bins.
    constexpr std::size_t atoms = 1025;
    frame.types.resize(atoms, potential::no_type);
    frame.positions.resize(3 * atoms);
    expected.forces.resize(3 * atoms);
    expected.atom_energy.resize(atoms);
    expect_close(evaluate(potential, frame), expected, 1e-13);
  }
}

TEST_P(Neighbours, a_pairs_virial_goes_to_the_neighbour) {
  const Results found =
      evaluate_first(*backend.make(potential), open_frame({0, 1}, {1, 1, 1, 2, 3, 0.5}), 1);
  const std::array<double, 3> d{1, 2, -0.5};
  ASSERT_GT(std::abs(found.forces[3]), 1e-4);
  for (int i = 0; i < 9; ++i) {
    EXPECT_EQ(found.atom_virial[i], 0);
    EXPECT_NEAR(found.atom_virial[9 + i], found.forces[3 + i / 3] * d[i % 3], 1e-12);
  }
}

TEST_P(Neighbours, long_rows_lose_none_of_the_nearest) {
  const auto evaluator = backend.make(potential);
  for (const int count : {255, 256, 257, 4096, 4097}) {
    if (backend.is_checker() && count > 255) continue;
    io::Frame frame = spiral(count);
    const Results all = evaluate_first(*evaluator, frame, count);
    EXPECT_EQ(all.status.truncated_atoms, 1);
    frame.types.resize(31);
    frame.positions.resize(3 * frame.atoms());
    const Results nearest = evaluate_first(*evaluator, frame, 1);
    EXPECT_EQ(all.energy, nearest.energy);
    EXPECT_TRUE(std::equal(nearest.forces.begin(), nearest.forces.end(), all.forces.begin()));
  }
}

/// With davg = 0 padding adds nothing, and more slots only change what the sum is divided by.
TEST_P(Neighbours, a_model_may_have_more_slots_than_an_atom_may_have_neighbours) {
  if (backend.is_checker()) GTEST_SKIP() << "too many slots for the checker";
  Model roomy = random_model(with([](Recipe& r) { r.sel = {1200, 1800}; }));
  for (Model* each : {&model, &roomy}) {
    std::fill(each->descriptors[0].davg.begin(), each->descriptors[0].davg.end(), 0);
    each->descriptors[0].divisor = 30;
  }
  const io::Frame frame = random_frame(8);
  expect_in_every_form(roomy, frame, reference(model, frame));
  const auto evaluator = backend.make(exactly(roomy));
  EXPECT_EQ(evaluate_first(*evaluator, spiral(2048), 1).status.truncated_atoms, 0);
  for (const int count : {2049, 2500})
    DPTAB_EXPECT_ERROR(evaluate_first(*evaluator, spiral(count), 1), "more than 2048 neighbours");
}

TEST_P(Neighbours, more_than_sel_drops_the_farthest_with_ties_by_index_and_says_so) {
  Recipe recipe;
  recipe.sel = {4};
  const auto evaluator = backend.make(Potential(random_model(recipe)));
  for (const double fifth : {1.9, 2.0, 2.1}) {
    const io::Frame frame = open_frame(
        {0, 0, 0, 0, 0, 0}, {0, 0, 0, 1, 0, 0, 0, 1.2, 0, 0, 0, 1.4, -2, 0, 0, 0, -fifth, 0});
    for (unsigned seed = 0; seed < 3; ++seed) {
      const Results found = evaluate_first(*evaluator, frame, seed);
      EXPECT_EQ(found.status.truncated_atoms, 1);
      EXPECT_EQ(found.forces[12] != 0, fifth >= 2);
      EXPECT_EQ(found.forces[16] != 0, fifth < 2);
    }
  }
}

TEST_P(Neighbours, results_are_the_same_bits_on_every_run_and_close_for_any_chunk) {
  const io::Frame frame = random_frame(backend.is_checker() ? 8 : 1100);
  const auto evaluator = backend.make(potential);
  const Results first = test::evaluate(*evaluator, frame);
  for (int run = 0; run < (backend.is_checker() ? 1 : 3); ++run) {
    const Results again = test::evaluate(*evaluator, frame);
    expect_close(again, first, 0);
    EXPECT_EQ(again.atom_virial, first.atom_virial);
  }
  potential::Options options;
  options.chunk_atoms = backend.is_checker() ? 3 : 97;
  expect_close(evaluate(Potential(model, options), frame), first, 1e-10);
}

TEST_P(Neighbours, no_atoms_and_untyped_atoms_contribute_nothing) {
  const auto evaluator = backend.make(potential);
  expect_close(test::evaluate(*evaluator, random_frame(1)), evaluate(potential, random_frame(1)),
               0);
  expect_close(test::evaluate(*evaluator, open_frame({}, {})), Results(), 0);

  io::Frame frame = random_frame(4);
  Results expected = test::evaluate(*evaluator, frame);
  frame.types.insert(frame.types.end(), {potential::no_type, potential::no_type});
  frame.positions.insert(frame.positions.end(), {0.5, 0.5, 0.5, NAN, 0, 0});
  expected.forces.resize(18);
  expected.atom_energy.resize(6);
  expect_close(test::evaluate(*evaluator, frame), expected, 1e-14);
}

TEST_P(Neighbours, bad_atoms_and_cells_are_named_and_leave_the_evaluator_usable) {
  const auto evaluator = backend.make(potential);
  const io::Frame good = random_frame(3);
  const auto error_with = [&](const std::function<void(io::Frame&)>& change) {
    io::Frame frame = good;
    change(frame);
    return error_of([&] { test::evaluate(*evaluator, frame); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_with([](io::Frame& f) { f.types[2] = 2; }), HasSubstr("atom 2 has type 2"));
  EXPECT_THAT(error_with([](io::Frame& f) { f.types[0] = -2; }), HasSubstr("atom 0 has type -2"));
  for (const double value : {NAN, INFINITY}) {
    EXPECT_THAT(error_with([&](io::Frame& f) { f.positions[4] = value; }),
                HasSubstr("atom 1 has a coordinate that is NaN or infinite"));
  }
  EXPECT_THAT(error_with([](io::Frame& f) { f.positions[4] = 1e300; }),
              HasSubstr("atom 1 lies more than"));
  EXPECT_THAT(error_with([](io::Frame& f) {
                for (int a = 0; a < 3; ++a)
                  f.positions[6 + a] = f.positions[a] + f.cell.vectors[3 + a];
              }),
              HasSubstr("atoms 0 and 2 are at the same place"));
  EXPECT_THAT(
      error_with([](io::Frame& f) { std::copy_n(&f.cell.vectors[0], 3, &f.cell.vectors[6]); }),
      HasSubstr("singular"));
  EXPECT_THAT(error_with([](io::Frame& f) { f.cell.vectors[4] = NAN; }),
              HasSubstr("lattice vector 1 holds nan"));
  EXPECT_THAT(error_with([](io::Frame& f) { f.cell.vectors[8] = 1e-6; }), HasSubstr("too thin"));
  EXPECT_THAT(error_with([](io::Frame& f) { f.fparam = {1}; }),
              HasSubstr("fparam must have extents (0)"));
  expect_close(test::evaluate(*evaluator, good), evaluate(potential, good), 0);
}

TEST_P(Neighbours, bad_lists_are_named) {
  const auto evaluator = backend.make(potential);
  const io::Frame frame = open_frame({0, 1, 1}, {0, 0, 0, 1, 0, 0, 0, 1, 0});
  const auto error_with = [&](const std::vector<std::int64_t>& offsets,
                              const std::vector<std::int32_t>& indices) {
    return error_of([&] {
      evaluator->set_neighbours(frame.types, offsets, indices);
      evaluator->evaluate({frame.positions});
    });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_with({0, 1, 2}, {1, 3}), HasSubstr("atom 1 has neighbour 3 in the list"));
  EXPECT_THAT(error_with({0, 1}, {-1}), HasSubstr("atom 0 has neighbour -1 in the list"));
  EXPECT_THAT(error_with({0, 3}, {2, 1, 2}), HasSubstr("atom 0 has neighbour 2 twice"));
  EXPECT_THAT(error_with({0, 1, 9}, {1, 0}), HasSubstr("atom 1 has a row"));
  EXPECT_THAT(error_with({0, 0, 0, 0, 0}, {}), HasSubstr("4 centres, but there are 3 types"));
}

TEST_P(Neighbours, huge_forces_are_summed_and_overflow_is_an_error) {
  const io::Frame frame = random_frame(3);
  const Results unit = evaluate(exactly(model), frame);
  for (const double scale : {1e9, 1e30}) {
    Model scaled = model;
    for (auto& net : scaled.fitting.nets) {
      for (double& weight : net.layers.back().weights) weight *= scale;
    }
    if (scale > 1e20) {
      DPTAB_EXPECT_ERROR(evaluate(exactly(scaled), frame), "force that is not finite, or beyond");
      continue;
    }
    std::vector<double> forces = evaluate(exactly(scaled), frame).forces;
    for (double& force : forces) force /= scale;
    EXPECT_LE(worst(forces, unit.forces), 1e-10);
  }
}

}  // namespace
}  // namespace dptab::test
