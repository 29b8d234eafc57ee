#include <cmath>

#include "frame.hpp"

namespace {

/// Stretched copies of a `Frame`, and room for their results.
struct Frames {
  explicit Frames(int count) : energy(count), forces(9 * count), errors(count) {
    for (int frame = 0; frame < count; ++frame) {
      const Frame one = stretched(frame);
      types.insert(types.end(), one.types.begin(), one.types.end());
      positions.insert(positions.end(), one.positions.begin(), one.positions.end());
      first_atom.push_back(3 * (frame + 1));
      errors[frame].fill('x');
    }
    batch.frames = count;
    batch.first_atom = first_atom.data();
    batch.types = types.data();
    batch.positions = positions.data();
    outputs.energy = energy.data();
    outputs.forces = forces.data();
    outputs.errors = errors.front().data();
  }

  static Frame stretched(int frame) {
    Frame one;
    one.positions[3] += 0.01 * (frame % 17);
    return one;
  }

  void expect_results_of(int frame) const {
    Frame alone = stretched(frame);
    ASSERT_EQ(alone.evaluate(), DPTAB_OK);
    EXPECT_NEAR(energy[frame], alone.energy, 1e-11);
    for (int at = 0; at < 9; ++at) EXPECT_NEAR(forces[9 * frame + at], alone.forces[at], 1e-11);
    EXPECT_EQ(errors[frame][0], '\0');
  }

  std::vector<int64_t> first_atom{0};
  std::vector<int32_t> types;
  std::vector<double> positions, energy, forces;
  std::vector<std::array<char, DPTAB_ERROR_LENGTH>> errors;
  dptab_batch batch{};
  dptab_batch_outputs outputs{};
};

TEST(CApi, ABadFrameOfALongBatchIsNamedAndSpoilsNoOther) {
  const int last = static_cast<int>(dptab_batch_atoms(water()) / 3 + 2);
  Frames frames(last + 1);
  frames.types[3 * (last - 1)] = 5;
  EXPECT_TRUE(says(dptab_evaluate_batch(water(), &frames.batch, &frames.outputs), DPTAB_BAD_FRAMES,
                   "frame " + std::to_string(last - 1) + ": "));
  EXPECT_TRUE(std::isnan(frames.energy[last - 1]));
  EXPECT_NE(std::string(frames.errors[last - 1].data()).find("type"), std::string::npos);
  for (const int frame : {0, last - 3, last - 2, last}) frames.expect_results_of(frame);
}

TEST(CApi, ABatchThatDoesNotFitLeavesTheOutputs) {
  Frames frames(3);
  const auto refuses = [&](const char* text) {
    return says(dptab_evaluate_batch(water(), &frames.batch, &frames.outputs), DPTAB_BAD_INPUT,
                text);
  };
  frames.outputs.tensor = frames.forces.data();
  EXPECT_TRUE(refuses("energy model"));
  frames.outputs.tensor = nullptr;
  frames.batch.aparam = frames.positions.data();
  EXPECT_TRUE(refuses("takes no aparam"));
  frames.batch.positions = nullptr;
  EXPECT_TRUE(refuses("positions is NULL"));
  frames.first_atom[3] = 2;
  EXPECT_TRUE(refuses("from 6 to 2 in frame 2"));
  frames.first_atom[0] = 1;
  EXPECT_TRUE(refuses("start with 0"));
  frames.batch.frames = -1;
  EXPECT_TRUE(refuses("frames must be"));
  EXPECT_EQ(frames.energy[0], 0);
}

TEST(CApi, ABatchWarnsOfDroppedNeighboursUnlessItsCallerCountsThem) {
  Frames frames(2);
  const std::array<double, 18> cells{9, 0, 0, 0, 9, 0, 0, 0, 9, 2.2, 0, 0, 0, 2.3, 0, 0, 0, 2.4};
  frames.batch.cells = cells.data();
  EXPECT_TRUE(
      says(dptab_evaluate_batch(water(), &frames.batch, &frames.outputs), DPTAB_WARNING, "sel: 3"));
  std::array<int64_t, 2> truncated{7, 7};
  frames.outputs.truncated_atoms = truncated.data();
  EXPECT_EQ(dptab_evaluate_batch(water(), &frames.batch, &frames.outputs), DPTAB_OK);
  EXPECT_EQ(truncated, (std::array<int64_t, 2>{0, 3}));
}

TEST(CApi, ACommitteeFillsTheOutputsOfEachModel) {
  std::array<dptab_model*, 2> models{water(), nullptr};
  dptab_committee* committee = nullptr;
  EXPECT_TRUE(says(dptab_open_committee(models.data(), 2, &committee), DPTAB_BAD_INPUT, "is NULL"));
  EXPECT_TRUE(says(dptab_open_committee(models.data(), 0, &committee), DPTAB_BAD_INPUT, "count"));
  ASSERT_EQ(dptab_open(model_path, DPTAB_EXACT, 0, nullptr, &models[1]), DPTAB_OK);
  ASSERT_EQ(dptab_open_committee(models.data(), 2, &committee), DPTAB_OK) << dptab_message();

  const Frames first(3), second(3);
  const std::array<dptab_batch_outputs, 2> outputs{first.outputs, second.outputs};
  EXPECT_EQ(dptab_evaluate_committee(committee, &first.batch, outputs.data()), DPTAB_OK);
  first.expect_results_of(2);
  EXPECT_NE(second.forces, first.forces);
  EXPECT_NEAR(second.energy[2], first.energy[2], 1e-6);
  dptab_close_committee(committee);
  dptab_close(models[1]);
}

TEST(CApi, ATensorModelGivesItsTensorAndNoEnergy) {
  dptab_model* model = nullptr;
  const char* path = DPTAB_DATA_DIR "/../unit_tests/io/models/mixtures/data/polar_full.dp";
  ASSERT_GE(dptab_open(path, DPTAB_EXACT, 0, nullptr, &model), DPTAB_OK) << dptab_message();
  EXPECT_EQ(dptab_property(model), DPTAB_POLARIZABILITY);
  Frames frames(2);
  EXPECT_TRUE(says(dptab_evaluate_batch(model, &frames.batch, &frames.outputs), DPTAB_BAD_INPUT,
                   "polarizability"));
  const dptab_inputs in{frames.positions.data(), nullptr, nullptr};
  const dptab_outputs out{};
  EXPECT_TRUE(says(dptab_evaluate(model, 3, frames.types.data(), nullptr, nullptr, &in, &out),
                   DPTAB_BAD_INPUT, "polarizability"));

  std::array<double, 18> total{};
  std::array<double, 54> each{};
  frames.outputs = {};
  frames.outputs.tensor = total.data();
  frames.outputs.atom_tensor = each.data();
  EXPECT_GE(dptab_evaluate_batch(model, &frames.batch, &frames.outputs), DPTAB_OK)
      << dptab_message();
  EXPECT_NE(total[17], 0);
  EXPECT_NEAR(total[17], each[35] + each[44] + each[53], 1e-10);
  dptab_close(model);
}

}  // namespace
