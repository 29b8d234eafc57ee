#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "checker/support.hpp"

namespace dptab::checker::test {
namespace {

using testing::Each;
using testing::HasSubstr;

/// The threads of four teams of 64, numbered through the launch, in the order in which they start.
std::vector<int> starts(const Options& options) {
  std::vector<int> order;
  launch(Space<32>(options), "kernel", {4, 64, 0}, [&](const auto& team) {
    order.push_back(static_cast<int>(team.index()) * team.size() + team.rank());
  });
  return order;
}

TEST(CheckerSchedule, ForwardAndReverseOrderTeamsWavesAndLanes) {
  std::vector<int> expected = ranks(0, 255);
  EXPECT_EQ(starts({Order::forward}), expected);
  std::reverse(expected.begin(), expected.end());
  EXPECT_EQ(starts({Order::reverse}), expected);
}

TEST(CheckerSchedule, ASeedGivesOneRandomOrder) {
  std::vector<int> order = starts({Order::random, 5});
  EXPECT_EQ(starts({Order::random, 5}), order);
  EXPECT_NE(starts({Order::random, 6}), order);
  std::sort(order.begin(), order.end());
  EXPECT_EQ(order, ranks(0, 255));
}

TEST(CheckerSchedule, AsManyTeamsAsAreResidentRunInterleaved) {
  for (const int resident : {1, 3, 8}) {
    int running = 0;
    int most = 0;
    launch(Space<64>({Order::forward, 1, resident}), "kernel", {6, 128, 0}, [&](const auto& team) {
      if (team.rank() == 0) most = std::max(most, ++running);
      team.barrier();
      if (team.rank() == 0) --running;
    });
    EXPECT_EQ(most, std::min(resident, 6));
  }
}

struct LargestTeam {
  static constexpr int max_team_size = 1024;
  ReduceSlot<int> slot;
  int* sums;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    sums[team.rank()] = team_reduce(team, slot, team.rank(), Sum{});
  }
};

TEST(CheckerSchedule, ATeamIsAnyWholeNumberOfWaves) {
  for (const int size : {64, 192, 1024}) {
    expect_verdict(clean, [size](const Options& options, int wave_size) {
      std::vector<int> sums(size);
      ScratchLayout scratch;
      const LargestTeam kernel{scratch.add_reduction<int>(size / wave_size), sums.data()};
      launch_with(options, wave_size, {1, size, scratch.bytes()}, kernel);
      EXPECT_THAT(sums, Each(size * (size - 1) / 2));
    });
  }
}

TEST(CheckerSchedule, TheSpaceCarriesItsOptionsAndRefusesImpossibleOnes) {
  EXPECT_EQ(SpaceTraits<Space<64>>::compute_units(Space<64>({Order::forward, 1, 2, 304})), 304);
  for (const auto& [resident, message] :
       {std::pair{0, "resident_teams must be at least 1"}, {100, "100 teams of 256"}}) {
    const Space<32> space({Order::forward, 1, resident});
    EXPECT_THAT(
        [&] {
          launch(space, "kernel", {500, 256, 0}, [](const auto&) {});
        },
        testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(CheckerSchedule, HostThreadsMayLaunchSideBySide) {
  std::vector<int> other;
  std::thread second([&] { other = starts({Order::random, 9}); });
  const std::vector<int> own = starts({Order::random, 9});
  second.join();
  EXPECT_EQ(own, other);
}

/// Each tile waits for its predecessor's word and publishes one more.
void chain_tiles(const Options& options, int wave_size, bool number_on_arrival) {
  constexpr int tiles = 12;
  std::vector<int> words(tiles);
  int counter = 0;
  launch_with(options, wave_size, {tiles, 64, 0}, [&](const auto& team) {
    if (team.rank() != 0) return;
    const auto tile = number_on_arrival ? team.fetch_add(&counter, 1) : team.index();
    const int before = tile == 0 ? 0 : spin_until(team, &words[tile - 1], IsSet{});
    team.store_release(&words[tile], before + 1);
  });
  EXPECT_EQ(words, ranks(1, tiles));
}

TEST(CheckerSpin, TilesNumberedOnArrivalFinishInEveryOrder) {
  expect_verdict(
      clean, [](const Options& options, int wave_size) { chain_tiles(options, wave_size, true); });
}

TEST(CheckerSpin, TilesNumberedByTeamIndexHangWhenTeamsStartOutOfOrder) {
  chain_tiles({Order::forward}, 32, false);
  chain_tiles({Order::reverse, 1, 12}, 32, false);
  const Finding finding = finding_of([] { chain_tiles({Order::reverse}, 32, false); }).value();
  EXPECT_EQ(finding.fault(), Fault::endless_spin);
  EXPECT_THAT(finding.what(), HasSubstr("team 11, thread 0: spinning, with 10 of 12 teams unable"));
  EXPECT_THAT(finding.what(), HasSubstr("schedule_test.cpp:"));
}

TEST(CheckerSpin, EveryKindOfEndlessSpinIsReported) {
  const int never = 0;
  for (int kind = 0; kind < 3; ++kind) {
    const Finding finding = must_fail(Space<32>(), {1, 64, 0}, [&](const auto& team) {
      const auto waits = [&] { return team.rank() == 0 && team.load_acquire(&never) == 0; };
      while (kind == 0 && waits()) continue;
      while (kind == 1 && team.ballot(waits()) != 0) team.yield();
      while (kind == 2) {
        if (waits()) team.yield();
        team.barrier();
      }
    });
    EXPECT_EQ(finding.fault(), Fault::endless_spin) << kind;
  }
}

TEST(CheckerSpin, WaitingForASlowWaveIsNoFault) {
  expect_verdict(clean, [](const Options& options, int wave_size) {
    int done = 0;
    launch_with(options, wave_size, {1, 2 * wave_size, 0}, [&](const auto& team) {
      if (team.rank() == 0) spin_until(team, &done, IsSet{});
      if (team.wave() == 0) return;
      for (int i = 0; i < 5000; ++i) team.shuffle_xor(i, 1);
      if (team.lane() == 0) team.store_release(&done, 1);
    });
  });
}

TEST(CheckerSchedule, RandomOrdersPairAStatusWithALaterValue) {
  // The look-back scan's trap: a status and a value that are read one after the other.
  std::set<std::pair<int, int>> seen;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    int status = 0;
    int value = 0;
    launch(Space<32>({Order::random, seed}), "kernel", {2, 32, 0}, [&](const auto& team) {
      if (team.rank() != 0) return;
      if (team.index() == 0) {
        for (int stage = 1; stage <= 2; ++stage) {
          team.store_release(&value, stage);
          team.store_release(&status, stage);
        }
      } else {
        const int stage = spin_until(team, &status, IsSet{});
        seen.emplace(stage, team.load_acquire(&value));
      }
    });
  }
  EXPECT_EQ(seen, (std::set<std::pair<int, int>>{{1, 1}, {1, 2}, {2, 2}}));
}

}  // namespace
}  // namespace dptab::checker::test
