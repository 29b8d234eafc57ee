#include <array>
#include <stdexcept>

#include "checker/support.hpp"

namespace dptab::checker::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr TeamGrid grid{2, 128, 0};

TEST(CheckerCollectives, ShufflesAndBallotsMoveValuesWithinEachWave) {
  expect_verdict(clean, grid, [](const auto& team) {
    const int lane = team.lane();
    const int base = team.wave() * team.wave_size;
    EXPECT_EQ(team.shuffle(team.rank(), (lane * 7) % team.wave_size),
              base + (lane * 7) % team.wave_size);
    EXPECT_EQ(team.shuffle_xor(0.5 * team.rank(), 5), 0.5 * (team.rank() ^ 5));
    const std::array<char, 3> odd_size{1, 2, static_cast<char>(lane)};
    EXPECT_EQ(team.shuffle_up(odd_size, 3)[2], lane < 3 ? lane : lane - 3);
    EXPECT_EQ(team.ballot(lane == team.wave() || lane == team.wave_size - 1),
              LaneMask{1} << team.wave() | LaneMask{1} << (team.wave_size - 1));
  });
}

TEST(CheckerCollectives, ABarrierThatOneLaneSkipsNamesThatLane) {
  const int line = __LINE__ + 2;
  const Finding finding = must_fail(Space<32>(), grid, [](const auto& team) {
    if (team.index() != 1 || team.rank() != 40) team.barrier();
  });
  EXPECT_EQ(finding.fault(), Fault::divergent_barrier);
  ASSERT_EQ(finding.parties().size(), 2);
  EXPECT_EQ(finding.parties()[0].line, line);
  EXPECT_EQ(finding.parties()[1].team, 1);
  EXPECT_THAT(finding.parties()[1].threads, ElementsAre(40));
  EXPECT_THAT(finding.what(), HasSubstr("team 1, threads 0-39, 41-127: waiting in barrier"));
}

TEST(CheckerCollectives, BarriersAtDifferentLinesDiverge) {
  expect_verdict(Fault::divergent_barrier, grid, [](const auto& team) {
    if (team.wave() == 0) team.barrier();
    if (team.wave() != 0) team.barrier();
  });
}

TEST(CheckerCollectives, AHelperThatForwardsItsCallSiteIsToldApartByItsCallers) {
  ScratchLayout scratch;
  const auto slot = scratch.add_reduction<int>(2);
  const int line = __LINE__ + 2;
  const Finding finding = must_fail(Space<32>(), {1, 64, scratch.bytes()}, [&](const auto& team) {
    if (team.wave() == 0) team_reduce(team, slot, 1, Sum{});
    if (team.wave() == 1) team_reduce(team, slot, 1, Sum{});
  });
  EXPECT_EQ(finding.fault(), Fault::divergent_barrier);
  ASSERT_EQ(finding.parties().size(), 2);
  EXPECT_EQ(finding.parties()[0].line, line);
  EXPECT_EQ(finding.parties()[1].line, line + 1);
  EXPECT_THAT(finding.what(), HasSubstr("core/team.hpp:"));
}

TEST(CheckerCollectives, UnoptimisedCodeTellsApartTheCallersOfAnyHelper) {
#ifdef __OPTIMIZE__
  GTEST_SKIP() << "call paths are compared only in unoptimised code";
#endif
  const auto helper = [](const auto& team) { team.barrier(); };
  const Finding finding = must_fail(Space<64>(), grid, [&](const auto& team) {
    if (team.wave() == 0) helper(team);
    if (team.wave() != 0) helper(team);
  });
  EXPECT_EQ(finding.fault(), Fault::divergent_barrier);
  EXPECT_THAT(finding.what(),
              HasSubstr("threads 64-127: waiting in barrier, reached through other"));
  expect_verdict(clean, grid, [&](const auto& team) {
    for (int i = 0; i < 3; ++i) helper(team);
  });
}

TEST(CheckerCollectives, AWaveMayReturnOnlyIfNoBarrierFollows) {
  expect_verdict(clean, grid, [](const auto& team) {
    team.barrier();
    if (team.wave() == 1) return;
    team.wave_sync();
    EXPECT_EQ(wave_reduce(team, 1, Sum{}), team.wave_size);
  });
  expect_verdict(Fault::divergent_barrier, grid, [](const auto& team) {
    if (team.wave() == 1) return;
    team.barrier();
  });
}

TEST(CheckerCollectives, EveryWaveWideOperationNeedsEveryLane) {
  for (int operation = 0; operation < 5; ++operation) {
    expect_verdict(Fault::divergent_wave_operation, grid, [operation](const auto& team) {
      if (team.rank() == 70) return;
      if (operation == 0) team.wave_sync();
      if (operation == 1) team.shuffle(1, 0);
      if (operation == 2) team.shuffle_xor(1, 1);
      if (operation == 3) team.shuffle_up(1, 1);
      if (operation == 4) team.ballot(true);
    });
  }
}

TEST(CheckerCollectives, LanesAtDifferentOperationsDiverge) {
  expect_verdict(Fault::divergent_wave_operation, grid, [](const auto& team) {
    if (team.lane() < 16) team.shuffle_xor(1, 1);
    if (team.lane() >= 16) team.shuffle_xor(1, 1);
  });
  expect_verdict(Fault::divergent_wave_operation, grid, [](const auto& team) {
    if (team.lane() == 0) team.wave_sync();
    team.barrier();
  });
}

TEST(CheckerCollectives, AKernelThatAssumes32LanesFailsAt64) {
  const auto kernel = [](const auto& team) {
    if (team.rank() < 32) team.shuffle_xor(1, 16);
  };
  EXPECT_NO_THROW(launch(Space<32>(), "kernel", grid, kernel));
  EXPECT_EQ(must_fail(Space<64>(), grid, kernel).fault(), Fault::divergent_wave_operation);
}

TEST(CheckerCollectives, AShuffleMustStayWithinTheWave) {
  for (int operation = 0; operation < 4; ++operation) {
    expect_verdict(Fault::lane_out_of_range, grid, [operation](const auto& team) {
      if (operation == 0) team.shuffle(1, team.lane() + 1);
      if (operation == 1) team.shuffle(1, team.lane() - 1);
      if (operation == 2) team.shuffle_xor(1, team.wave_size);
      if (operation == 3) team.shuffle_up(1, team.wave_size);
    });
  }
}

class Counted {
 public:
  explicit Counted(int& alive) : alive_(alive) { ++alive_; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --alive_; }

 private:
  int& alive_;
};

TEST(CheckerCollectives, AFindingUnwindsEveryThreadAndLeavesTheCheckerUsable) {
  int alive = 0;
  expect_verdict(Fault::divergent_barrier, grid, [&](const auto& team) {
    const Counted counted(alive);
    team.barrier();
    if (team.rank() != 0) team.barrier();
  });
  EXPECT_EQ(alive, 0);
  expect_verdict(clean, grid, [](const auto& team) { team.barrier(); });
}

TEST(CheckerCollectives, AnExceptionFromTheKernelReachesTheCaller) {
  int alive = 0;
  const auto kernel = [&](const auto& team) {
    const Counted counted(alive);
    team.barrier();
    if (team.rank() == 99) throw std::range_error("from the kernel");
    team.barrier();
  };
  EXPECT_THROW(launch(Space<32>(), "kernel", grid, kernel), std::range_error);
  EXPECT_EQ(alive, 0);
}

}  // namespace
}  // namespace dptab::checker::test
