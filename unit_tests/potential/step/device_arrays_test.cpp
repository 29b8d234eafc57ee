// The evaluator on a caller's Views and instance.

#include <dptab/potential/evaluator.hpp>

#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Rows = Kokkos::View<double**, Kokkos::LayoutRight>;

class DeviceArrays : public testing::Test {
 protected:
  static constexpr int atoms = 40;

  template <class View, class T>
  void fill(const View& view, const std::vector<T>& values) {
    using Host = Kokkos::View<const T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
    const Kokkos::View<T*, Kokkos::MemoryUnmanaged> flat(view.data(), view.size());
    Kokkos::deep_copy(flat, Host(values.data(), values.size()));
  }

  template <class View>
  std::vector<double> values_of(const View& view) {
    space.fence();
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    return {host.data(), host.data() + host.size()};
  }

  void SetUp() override {
    fill(types, frame.types);
    fill(positions, frame.positions);
    Kokkos::deep_copy(forces, NAN);
    outputs.forces = forces;
    outputs.energy = energy;
  }

  Results expected() {
    return Results(evaluate(*backend_named(backend_names()[0]).make(potential), frame));
  }

  Space space = detail::separate_instance(Space());
  Potential potential{random_model()};
  potential::Evaluator<Space> evaluator{space, potential};
  io::Frame frame = random_frame(atoms);
  Kokkos::View<std::int32_t*> types{"types", atoms};
  Rows positions{"positions", atoms, 3};
  Rows forces{"forces", atoms, 3};
  Kokkos::View<double> energy{"energy"};
  potential::Outputs<> outputs;
};

TEST_F(DeviceArrays, padded_lists_work_in_any_layout_with_counts_or_padding) {
  frame.cell = {};
  constexpr int capacity = atoms + 3;
  constexpr std::int32_t flag = 1 << 30;
  const Kokkos::View<std::int32_t*> entries("entries", atoms * capacity);
  const Kokkos::View<std::int32_t*> counts("counts", atoms);
  Kokkos::deep_copy(counts, atoms - 1);
  for (const bool column_major : {false, true}) {
    const std::array<Index, 2> strides{column_major ? 1 : capacity, column_major ? atoms : 1};
    std::vector<std::int32_t> all(entries.size(), column_major ? 12345 : -1);
    for (int i = 0; i < atoms; ++i) {
      for (int j = 1; j < atoms; ++j)
        all[i * strides[0] + (j - 1) * strides[1]] = (i + j) % atoms | flag;
    }
    fill(entries, all);
    potential::NeighbourList<> list;
    list.padded = {entries.data(), {atoms, capacity}, strides};
    list.index_mask = flag - 1;
    if (column_major) list.counts = counts;
    evaluator.prepare(space, types, list);
    evaluator.compute(space, {positions}, outputs);
    evaluator.check(space);
    EXPECT_LE(worst(values_of(forces), expected().forces), 1e-10);
    EXPECT_LE(worst(values_of(energy), {expected().energy}), 1e-12);
  }
}

TEST_F(DeviceArrays, a_list_with_a_skin_serves_until_an_atom_has_moved_half_of_it) {
  evaluator.prepare(space, types, positions, frame.cell, 1.0);
  for (std::size_t i = 0; i < frame.positions.size(); ++i)
    frame.positions[i] += i % 2 == 0 ? 0.28 : -0.28;
  fill(positions, frame.positions);
  evaluator.compute(space, {positions}, outputs);
  evaluator.check(space);
  EXPECT_LE(worst(values_of(forces), expected().forces), 1e-10);

  frame.positions[18] += 0.1;
  fill(positions, frame.positions);
  evaluator.compute(space, {positions}, outputs);
  EXPECT_THAT(values_of(forces), testing::Each(testing::IsNan()));
  EXPECT_THAT(values_of(energy), testing::Each(testing::IsNan()));
  DPTAB_EXPECT_ERROR(evaluator.check(space), "atom 6 has moved by more than half the skin");
}

TEST_F(DeviceArrays, steps_follow_their_arguments_from_call_to_call) {
  evaluator.prepare(space, types, positions, frame.cell, 1.0);
  const Rows other_positions("other", atoms, 3);
  const Rows other_forces("other", atoms, 3);
  for (int step = 0; step < 14; ++step) {
    const bool other = step / 4 == 1;
    frame.positions[step] += 0.05;
    fill(other ? other_positions : positions, frame.positions);
    outputs.forces = other ? other_forces : forces;
    evaluator.compute(space, {other ? other_positions : positions}, outputs);
    EXPECT_LE(worst(values_of(other ? other_forces : forces), expected().forces), 1e-10);
    if (step == 9) evaluator.prepare(space, types, positions, frame.cell, 0.5);
  }
  evaluator.check(space);
}

TEST_F(DeviceArrays, replayed_steps_give_the_bits_of_plain_launches) {
  potential::Options options;
  options.replay = false;
  potential::Evaluator<Space> plain(space, Potential(potential.model(), options));
  plain.prepare(space, types, positions, frame.cell);
  plain.compute(space, {positions}, outputs);
  const std::vector<double> first = values_of(forces);
  evaluator.prepare(space, types, positions, frame.cell);
  for (int step = 0; step < 4; ++step) {
    Kokkos::deep_copy(forces, NAN);
    evaluator.compute(space, {positions}, outputs);
    EXPECT_EQ(values_of(forces), first);
  }
}

TEST_F(DeviceArrays, wrong_arguments_throw_before_anything_runs) {
  DPTAB_EXPECT_ERROR(evaluator.compute(space, {positions}, outputs), "prepare has not been called");
  DPTAB_EXPECT_ERROR(evaluator.prepare(space, types, positions, frame.cell, -1), "skin");
  evaluator.prepare(space, types, positions, frame.cell);
  DPTAB_EXPECT_ERROR(evaluator.compute(space, {Rows("few", 3, 3)}, outputs),
                     "positions must have extents (40, 3), got (3, 3)");
  outputs.forces = positions;
  DPTAB_EXPECT_ERROR(evaluator.compute(space, {positions}, outputs), "overlap");
}

TEST_F(DeviceArrays, a_batch_keeps_its_list_and_a_refused_frame_stays_refused) {
  const std::vector<std::int64_t> first_atom{0, 15, 30, atoms};
  const Kokkos::View<double*> energies("energies", 3);
  const auto step = [&](const std::vector<double>& at) {
    fill(positions, at);
    evaluator.compute_batch(space, {positions}, {energies, forces});
    std::vector<std::int64_t> bad;
    for (const potential::FrameError& error : evaluator.check_batch(space).errors)
      bad.push_back(error.frame);
    return bad;
  };
  std::vector<double> moved = frame.positions;
  moved.back() = NAN;
  fill(positions, moved);
  evaluator.prepare_batch(space, types, positions, {first_atom}, 1);
  DPTAB_EXPECT_ERROR(evaluator.compute(space, {positions}, outputs), "prepare has not been called");

  moved = frame.positions;
  moved[0] += 0.6;
  EXPECT_THAT(step(moved), testing::ElementsAre(0, 2));
  moved[0] -= 0.2;
  EXPECT_THAT(step(moved), testing::ElementsAre(2));
  frame = open_frame({frame.types.begin(), frame.types.begin() + 15},
                     {moved.begin(), moved.begin() + 45});
  EXPECT_NEAR(values_of(energies)[0], expected().energy, 1e-10);
  EXPECT_TRUE(std::isnan(values_of(energies)[2]));
}

TEST_F(DeviceArrays, four_models_hold_the_list_and_the_workspace_of_one) {
  potential::Evaluator<Space> committee(space, std::vector(4, potential));
  committee.prepare(space, types, positions, frame.cell);
  evaluator.prepare(space, types, positions, frame.cell);
  EXPECT_EQ(committee.footprint().chunk, evaluator.footprint().chunk);
  EXPECT_EQ(committee.footprint().list, evaluator.footprint().list);
  committee.compute(space, {positions}, outputs, 3);
  EXPECT_LE(worst(values_of(forces), expected().forces), 1e-11);
}

}  // namespace
}  // namespace dptab::test
