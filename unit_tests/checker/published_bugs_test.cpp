// The two faults that the checker exists for, each in a small kernel, and each with its repair.

#include <algorithm>

#include "checker/support.hpp"

namespace dptab::checker::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

constexpr int waves_per_atom = 4;

/// Four waves share an atom's neighbours, and each sums its neighbour's channels.
struct NeighbourSums {
  const double* channels;  ///< [neighbours][wave size]
  double* sums;
  int neighbours;
  ScratchSlot<double> staged;

  template <class Team>
  KOKKOS_FUNCTION void stage(const Team& team, int neighbour) const {
    team.scratch(staged).store(team.rank(), channels[neighbour * Team::wave_size + team.lane()]);
  }

  template <class Team>
  KOKKOS_FUNCTION void sum(const Team& team, int neighbour) const {
    if (team.lane() != 0) return;
    sums[neighbour] = 0;
    for (int lane = 0; lane < Team::wave_size; ++lane) {
      sums[neighbour] += team.scratch(staged).load(team.rank() + lane);
    }
  }
};

struct BarrierInAWaveLoop : NeighbourSums {
  static constexpr int barrier_line = __LINE__ + 5;
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for (int neighbour = team.wave(); neighbour < neighbours; neighbour += team.waves()) {
      stage(team, neighbour);
      team.barrier();
      sum(team, neighbour);
      team.wave_sync();
    }
  }
};

struct BarrierInAUniformLoop : NeighbourSums {
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for_each_tile(neighbours, team.waves(), team.wave(), [&](const Tile<int>& tile) {
      if (tile.active) stage(team, tile.item);
      team.barrier();
      if (tile.active) sum(team, tile.item);
      team.wave_sync();
    });
  }
};

/// Runs `Kernel` and expects the right sums unless it has a finding.
template <class Kernel, int WaveSize>
std::optional<Finding> sum_neighbours(const Options& options, int neighbours) {
  std::vector<double> channels(static_cast<std::size_t>(neighbours) * WaveSize);
  std::iota(channels.begin(), channels.end(), 0.0);
  std::vector<double> sums(neighbours, -1);
  constexpr int team_size = waves_per_atom * WaveSize;
  ScratchLayout scratch;
  const Kernel kernel{{channels.data(), sums.data(), neighbours, scratch.add<double>(team_size)}};
  auto finding = finding_of([&] {
    launch(Space<WaveSize>(options), "gradient", {1, team_size, scratch.bytes()}, kernel);
  });
  for (int neighbour = 0; !finding && neighbour < neighbours; ++neighbour) {
    EXPECT_EQ(sums[neighbour], neighbour * WaveSize * WaveSize + WaveSize * (WaveSize - 1) / 2);
  }
  return finding;
}

template <int WaveSize>
void expect_the_divergent_barrier(const Options& options, int neighbours) {
  SCOPED_TRACE(testing::Message() << neighbours << " neighbours, waves of " << WaveSize);
  EXPECT_FALSE((sum_neighbours<BarrierInAUniformLoop, WaveSize>(options, neighbours)));

  const auto finding = sum_neighbours<BarrierInAWaveLoop, WaveSize>(options, neighbours);
  ASSERT_EQ(finding.has_value(), neighbours != 4 && neighbours != 8);
  if (!finding) return;
  EXPECT_EQ(finding->fault(), Fault::divergent_barrier);
  EXPECT_EQ(finding->kernel(), "gradient");
  ASSERT_EQ(finding->parties().size(), 2);
  const int waiting = neighbours % waves_per_atom * WaveSize;
  EXPECT_EQ(finding->parties()[0].threads, ranks(0, waiting - 1));
  EXPECT_THAT(finding->parties()[0].file, EndsWith("published_bugs_test.cpp"));
  EXPECT_EQ(finding->parties()[0].line, BarrierInAWaveLoop::barrier_line);
  EXPECT_EQ(finding->parties()[1].threads, ranks(waiting, waves_per_atom * WaveSize - 1));
  EXPECT_EQ(finding->parties()[1].action, "returned");
}

TEST(CheckerPublishedBugs, ABarrierInAWaveLoopPassesOnlyAtFourAndEightNeighbours) {
  for (const Options& options : every_order) {
    for (int neighbours = 1; neighbours <= 8; ++neighbours) {
      expect_the_divergent_barrier<32>(options, neighbours);
      expect_the_divergent_barrier<64>(options, neighbours);
    }
  }
}

TEST(CheckerPublishedBugs, TheMessageNamesTheKernelTheLineAndTheThreads) {
  const Finding finding = sum_neighbours<BarrierInAWaveLoop, 64>({}, 5).value();
  EXPECT_EQ(finding.what(),
            "gradient: divergent barrier (teams of 256, waves of 64, forward order)\n"
            "  team 0, threads 0-63: waiting in barrier at " __FILE__ ":" +
                std::to_string(BarrierInAWaveLoop::barrier_line) +
                "\n  team 0, threads 64-255: returned");
}

/// Divides a row by its sum and by its maximum, which pass through one scratch slot.
struct OneSlotForTwoReductions {
  const float* x;
  float* y;
  ScratchSlot<float> slot;

  static constexpr int write_line = __LINE__ + 5;
  static constexpr int read_line = __LINE__ + 6;
  template <class Team, class Op>
  KOKKOS_FUNCTION float reduce(const Team& team, float value, Op op) const {
    value = wave_reduce(team, value, op);
    if (team.lane() == 0) team.scratch(slot).store(team.wave(), value);
    team.barrier();
    for (int w = 0; w < team.waves(); ++w) value = op(w ? value : 0, team.scratch(slot).load(w));
    return value;
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const float sum = reduce(team, x[team.rank()], Sum{});
    y[team.rank()] = x[team.rank()] / sum / reduce(team, x[team.rank()], Max{});
  }
};

struct TeamReduceTwice {
  const float* x;
  float* y;
  ReduceSlot<float> slot;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const float sum = team_reduce(team, slot, x[team.rank()], Sum{});
    y[team.rank()] = x[team.rank()] / sum / team_reduce(team, slot, x[team.rank()], Max{});
  }
};

TEST(CheckerPublishedBugs, OneSlotForTwoReductionsIsARaceInEveryOrder) {
  std::vector<float> x(128, 2);
  std::vector<float> y(128);
  for (const Options& options : every_order) {
    for (const int wave_size : {32, 64}) {
      ScratchLayout scratch;
      const OneSlotForTwoReductions kernel{x.data(), y.data(), scratch.add<float>(4)};
      const TeamGrid grid{1, 128, scratch.bytes()};
      const Finding finding =
          finding_of([&] { launch_with(options, wave_size, grid, kernel); }).value();
      EXPECT_EQ(finding.fault(), Fault::scratch_race);
      EXPECT_THAT(finding.what(), HasSubstr("kernel: race on scratch"));
      ASSERT_EQ(finding.parties().size(), 2);
      const auto [writer, reader] =
          std::minmax(finding.parties()[0], finding.parties()[1],
                      [](const Party& a, const Party& b) { return a.line < b.line; });
      EXPECT_EQ(writer.line, OneSlotForTwoReductions::write_line);
      EXPECT_EQ(reader.line, OneSlotForTwoReductions::read_line);
      EXPECT_EQ(writer.threads.at(0) % wave_size, 0);
      EXPECT_NE(writer.threads, reader.threads);
    }
  }
}

TEST(CheckerPublishedBugs, TeamReduceIsSafeTwiceInARow) {
  expect_verdict(clean, [](const Options& options, int wave_size) {
    std::vector<float> x(128, 1);
    x[77] = 129;
    std::vector<float> y(128);
    ScratchLayout scratch;
    const TeamReduceTwice kernel{x.data(), y.data(), scratch.add_reduction<float>(128 / wave_size)};
    launch_with(options, wave_size, {1, 128, scratch.bytes()}, kernel);
    for (int i = 0; i < 128; ++i) EXPECT_EQ(y[i], x[i] / 256 / 129);
  });
}

}  // namespace
}  // namespace dptab::checker::test
