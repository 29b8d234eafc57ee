#include <array>
#include <cstdint>
#include <random>

#include "checker/support.hpp"

namespace dptab::checker::test {
namespace {

using testing::HasSubstr;

constexpr ScratchSlot<int> slot{0, 128};
constexpr TeamGrid grid{3, 128, 128 * sizeof(int)};

enum class Between { nothing, shuffle, ballot, wave_sync, barrier };

template <class Team>
void pass(const Team& team, Between between) {
  if (between == Between::shuffle) team.shuffle_xor(0, 1);
  if (between == Between::ballot) team.ballot(true);
  if (between == Between::wave_sync) team.wave_sync();
  if (between == Between::barrier) team.barrier();
}

/// Element 0 of scratch, or a team's word of global memory.
struct Location {
  int* global;

  template <class Team>
  void touch(const Team& team, bool write) const {
    if (global == nullptr) {
      write ? team.scratch(slot).store(0, 1) : static_cast<void>(team.scratch(slot).load(0));
    } else {
      int* const word = global + team.index();
      write ? team.store(word, 1) : static_cast<void>(team.template load<int>(word));
    }
  }
};

/// Thread 3 touches the location, the team passes `between`, and thread `second` touches it.
void expect_pair(Location location, bool first_writes, Between between, int second,
                 bool second_writes) {
  SCOPED_TRACE(testing::Message() << first_writes << " between " << static_cast<int>(between)
                                  << " thread " << second << ' ' << second_writes);
  const bool ordered =
      second == 3 || between == Between::barrier || (between == Between::wave_sync && second < 32);
  std::optional<Fault> verdict;
  if (!ordered && (first_writes || second_writes)) {
    verdict = location.global == nullptr ? Fault::scratch_race : Fault::global_race;
  }
  expect_verdict(verdict, {1, 128, grid.scratch_bytes}, [&](const auto& team) {
    if (team.rank() == 0) location.touch(team, true);
    team.barrier();
    if (team.rank() == 3) location.touch(team, first_writes);
    pass(team, between);
    if (team.rank() == second) location.touch(team, second_writes);
  });
}

void expect_all_pairs(Location location) {
  for (const Between between : {Between::nothing, Between::shuffle, Between::ballot,
                                Between::wave_sync, Between::barrier}) {
    for (const int second : {3, 9, 100}) {
      for (int writes = 0; writes < 4; ++writes) {
        expect_pair(location, (writes & 1) != 0, between, second, (writes & 2) != 0);
      }
    }
  }
}

TEST(CheckerScratch, OnlyABarrierOrAWaveSyncWithinItsWaveOrdersTwoThreads) {
  expect_all_pairs({nullptr});
}

TEST(CheckerGlobal, OnlyABarrierOrAWaveSyncWithinItsWaveOrdersTwoThreads) {
  int word = 0;
  expect_all_pairs({&word});
}

struct Step {
  int rank;
  bool write;
  Between then;
  int syncing_wave;
};

/// Compares every pair of accesses, where the checker keeps only three.
bool has_race(const std::vector<Step>& steps) {
  for (std::size_t a = 0; a < steps.size(); ++a) {
    const int wave = steps[a].rank / 32;
    bool wave_synced = false;
    for (std::size_t b = a + 1; b < steps.size() && steps[b - 1].then != Between::barrier; ++b) {
      wave_synced |= steps[b - 1].then == Between::wave_sync && steps[b - 1].syncing_wave == wave;
      const bool ordered =
          steps[a].rank == steps[b].rank || (wave_synced && steps[b].rank / 32 == wave);
      if (!ordered && (steps[a].write || steps[b].write)) return true;
    }
  }
  return false;
}

TEST(CheckerScratch, RandomProgramsGetTheVerdictOfAnExhaustiveSearch) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  const auto pick = [&](std::initializer_list<int> from) {
    return from.begin()[random() % from.size()];
  };
  constexpr int programs = 2000;
  int races = 0;
  for (int program = 0; program < programs; ++program) {
    std::vector<Step> steps(6);
    for (Step& step : steps) {
      step = {pick({0, 0, 1, 2, 32, 33, 64}), pick({0, 0, 0, 0, 1}) != 0,
              static_cast<Between>(pick({0, 0, 3, 3, 3, 4})), pick({0, 0, 1})};
    }
    const auto kernel = [&](const auto& team) {
      if (team.rank() == 0) Location{nullptr}.touch(team, true);
      team.barrier();
      for (const Step& step : steps) {
        if (team.rank() == step.rank) Location{nullptr}.touch(team, step.write);
        if (step.then != Between::wave_sync || team.wave() == step.syncing_wave) {
          pass(team, step.then);
        }
      }
    };
    const Space<32> space({static_cast<Order>(program % 3), random()});
    const bool found = finding_of([&] {
                         launch(space, "kernel", {1, 96, 16}, kernel);
                       }).has_value();
    ASSERT_EQ(found, has_race(steps)) << "program " << program;
    races += static_cast<int>(found);
  }
  EXPECT_GT(races, programs / 4);
  EXPECT_LT(races, programs * 3 / 4);
}

TEST(CheckerScratch, NeighbouringBytesDoNotRaceButOverlappingSlotsDo) {
  constexpr ScratchSlot<std::uint8_t> bytes{0, 128};
  constexpr ScratchSlot<Pack<std::uint8_t, 16>> packs{0, 8};
  for (const Between between : {Between::nothing, Between::barrier}) {
    const auto verdict = between == Between::barrier ? clean : std::optional(Fault::scratch_race);
    expect_verdict(verdict, grid, [&](const auto& team) {
      if (team.rank() < 8) team.scratch(packs).store(team.rank(), {});
      team.barrier();
      team.scratch(bytes).store(team.rank(), team.rank());
      pass(team, between);
      const auto pack = team.scratch(packs).load(team.rank() / 16);
      if (between == Between::barrier) {
        EXPECT_EQ(pack[5], team.rank() / 16 * 16 + 5);
      }
    });
  }
}

TEST(CheckerScratch, AReadNeedsAWriteOfEveryByteByItsOwnTeam) {
  expect_verdict(Fault::unwritten_scratch, grid, [](const auto& team) {
    // The last team inherits the memory of an earlier one.
    if (team.index() != 2 || team.rank() != 5) team.scratch(slot).store(team.rank(), 1);
    team.barrier();
    team.scratch(slot).load(127 - team.rank());
  });
  expect_verdict(Fault::unwritten_scratch, grid, [](const auto& team) {
    if (team.rank() != 0) return;
    team.scratch(slot).store(0, 1);
    team.scratch(ScratchSlot<double>{0, 1}).load(0);
  });
}

TEST(CheckerScratch, AnAccessMustLieInItsSlotAndInTheAllocation) {
  const auto expect_store = [](std::optional<Fault> verdict, ScratchSlot<int> where, int index) {
    expect_verdict(verdict, grid, [=](const auto& team) {
      if (team.rank() == 0) team.scratch(where).store(index, 1);
    });
  };
  expect_store(clean, slot, 127);
  expect_store(Fault::scratch_out_of_bounds, {16, 4}, 4);
  expect_store(Fault::scratch_out_of_bounds, {16, 4}, -1);
  expect_store(Fault::scratch_out_of_bounds, {16, 128}, 124);
  expect_store(Fault::scratch_out_of_bounds, {0, 1 << 30}, (1 << 30) - 1);
  expect_store(Fault::misaligned_access, {2, 4}, 0);

  const Finding finding = must_fail(
      Space<32>(), grid, [](const auto& team) { team.scratch(slot).store(team.rank() + 1, 1); });
  EXPECT_THAT(finding.what(), HasSubstr("thread 127: write of element 128 of 128"));
}

TEST(CheckerGlobal, AnAccessMustBeAlignedToItsSize) {
  alignas(16) std::array<std::uint32_t, 8> words{};
  auto* const odd = reinterpret_cast<std::uint64_t*>(&words[1]);
  expect_verdict(clean, grid, [&](const auto& team) { load_pack<4>(team, &words[4]); });
  for (int operation = 0; operation < 3; ++operation) {
    expect_verdict(Fault::misaligned_access, grid, [&](const auto& team) {
      if (operation == 0) load_pack<4>(team, &words[2]);
      if (operation == 1) store_pack(team, &words[1], Pack<std::uint32_t, 2>{});
      if (operation == 2) team.load_acquire(odd);
    });
  }
}

TEST(CheckerGlobal, TwoTeamsRaceOnOneWord) {
  int word = 0;
  expect_verdict(Fault::global_race, grid, [&](const auto& team) {
    if (team.rank() == 0 && team.index() == 0) team.store(&word, 1);
    team.barrier();
    if (team.rank() == 0 && team.index() == 2) team.template load<int>(&word);
  });
}

TEST(CheckerGlobal, NothingMayWriteWhatIsReadAsConstant) {
  int word = 0;
  for (const bool write_first : {false, true}) {
    expect_verdict(Fault::global_race, {1, 64, 0}, [&](const auto& team) {
      if (team.rank() == 0 && write_first) team.store(&word, 1);
      team.barrier();
      team.template load<int, Access::constant>(&word);
      team.barrier();
      team.template load<int>(&word);
      team.barrier();
      if (team.rank() == 0 && !write_first) team.store(&word, 1);
    });
  }
}

TEST(CheckerGlobal, AReleaseAndAnAcquireHandOverOnlyWhatBarriersTieToThem) {
  const auto expect_handover = [](std::optional<Fault> verdict, Between before_release,
                                  Between after_acquire) {
    expect_verdict(verdict, [&](const Options& options, int wave_size) {
      int payload = 0;
      int flag = 0;
      launch_with(options, wave_size, {2, 128, 0}, [&](const auto& team) {
        if (team.index() == 0) {
          if (team.rank() == 100) team.store(&payload, 42);
          pass(team, before_release);
          if (team.rank() == 0) team.store_release(&flag, 1);
        } else {
          if (team.rank() == 0) spin_until(team, &flag, IsSet{});
          pass(team, after_acquire);
          if (team.rank() == 9) payload = team.template load<int>(&payload) + 1;
        }
      });
      EXPECT_EQ(payload, 43);
    });
  };
  expect_handover(clean, Between::barrier, Between::barrier);
  expect_handover(clean, Between::barrier, Between::wave_sync);
  expect_handover(Fault::global_race, Between::wave_sync, Between::barrier);
  expect_handover(Fault::global_race, Between::barrier, Between::shuffle);
}

}  // namespace
}  // namespace dptab::checker::test
