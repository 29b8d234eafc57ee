// The launch layer under CUDA.

#include <dptab/core/team.hpp>

#include "blocks/cuda_chain.hpp"
#include "support/errors.hpp"

namespace dptab::test {

/// Each team sums its values, which it reads by the read-only path.
struct TeamSums {
  const Index* x;
  Index* sums;
  ReduceSlot<Index> slot;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index* own = x + team.index() * team.size() + team.rank();
    const Index sum = team_reduce(team, slot, load_pack<1, Access::constant>(team, own)[0], Sum{});
    if (team.rank() == 0) sums[team.index()] = sum;
  }
};

/// Asks for the registers of so many teams that their scratch would not fit an SM of any GPU. It
/// passes each value through the far end of the scratch to the next thread.
struct CrowdedSums {
  static constexpr int max_team_size = 128;
  static constexpr int min_teams_per_unit = 8;
  TeamSums sums;
  ScratchSlot<Index> filling;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int first = filling.count - team.size();
    team.scratch(filling).store(first + team.rank(),
                                sums.x[team.index() * team.size() + team.rank()]);
    team.barrier();
    const Index value = team.scratch(filling).load(first + (team.rank() + 1) % team.size());
    const Index sum = team_reduce(team, sums.slot, value, Sum{});
    if (team.rank() == 0) sums.sums[team.index()] = sum;
  }
};

struct LeaveAtOnce {
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/) const {}
};

/// Breaks the rules on purpose, to show that it ran before its predecessor had ended.
struct SignalFromPrologue {
  static constexpr bool has_prologue = true;
  std::uint64_t* signal;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    team.store_relaxed(signal, 1);
    team.wait_for_previous_kernel();
  }
};

namespace {

class CudaLaunch : public CudaChain {
 protected:
  static constexpr int teams = 5;
  static constexpr int team_size = 128;

  /// `x` is the start of the arena, and `sums` follows it.
  static void expect_sums(const Words& arena) {
    for (int team = 0; team < teams; ++team) {
      std::uint64_t sum = 0;
      for (int i = 0; i < team_size; ++i) sum += arena[team * team_size + i];
      EXPECT_EQ(arena[teams * team_size + team], sum) << "team " << team;
    }
  }

  ArrayRef<Index, 1, Memory> x = input<Index, 1>({teams * team_size}, 1, 1e6);
  ArrayRef<Index, 1, Memory> sums = output<Index, 1>({teams});
  ScratchLayout scratch;
  TeamSums kernel{x.data(), sums.data(), scratch.add_reduction<Index>(team_size / 32)};
  TeamGrid grid{teams, team_size, scratch.bytes()};
};

TEST_F(CudaLaunch, a_kernel_waits_for_a_predecessor_that_releases_it_early) {
  const Work work = [&] { launch(space, "sums", grid, kernel); };
  expect_same_bits(work);
  expect_sums(run(0, work));
}

TEST_F(CudaLaunch, kernels_that_do_nothing_pass_the_order_on) {
  const LeaveAtOnce nothing;
  const Work work = [&] {
    for (int i = 0; i < 3; ++i) launch(space, "nothing", grid, nothing);
    launch(space, "sums", grid, kernel);
  };
  expect_same_bits(work);
  expect_sums(run(0, work));
}

TEST_F(CudaLaunch, the_team_policy_of_other_gpus_gives_the_same) {
  const Work by_policy = [&] { detail::run_team_policy(space, "sums", grid, kernel); };
  expect_same_bits([&] { launch(space, "sums", grid, kernel); }, by_policy);
  expect_sums(run(0, by_policy));
}

TEST_F(CudaLaunch, the_team_policy_takes_all_the_scratch_whatever_the_register_hint) {
  for (const int bytes : {30 * 1024, max_scratch_bytes}) {
    ScratchLayout layout = scratch;
    const int words = (bytes - layout.bytes()) / static_cast<int>(sizeof(Index));
    const CrowdedSums crowded{kernel, layout.add<Index>(words)};
    ASSERT_EQ(layout.bytes(), bytes);

    // Kokkos would refuse this launch if it got the hint as its bounds.
    using Hint = Kokkos::LaunchBounds<CrowdedSums::max_team_size, CrowdedSums::min_teams_per_unit>;
    Kokkos::TeamPolicy<Kokkos::Cuda, Hint> hinted(space, teams, team_size);
    hinted.set_scratch_size(0, Kokkos::PerTeam(bytes));
    EXPECT_LT(
        hinted.team_size_max(detail::OnGpuTeam<CrowdedSums>{crowded}, Kokkos::ParallelForTag()),
        team_size);

    const TeamGrid full{teams, team_size, bytes};
    expect_sums(run(0, [&] { detail::run_team_policy(space, "crowded", full, crowded); }));
  }
}

TEST_F(CudaLaunch, a_team_policy_that_kokkos_refuses_throws_a_device_error) {
  TeamGrid greedy = grid;
  greedy.scratch_bytes = 1 << 20;
  EXPECT_THROW(detail::run_team_policy(space, "sums", greedy, kernel), DeviceError);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(CudaLaunch, a_prologue_overlaps_its_predecessor_only_if_enabled) {
  const SignalFromPrologue signaller{signal()};
  const auto overlaps = [&](bool dependent) {
    enable_dependent_launch(dependent);
    bool seen = false;
    // The first launch of a kernel may have to load it, which waits for the device.
    for (int round = 0; round < 4; ++round) {
      run(round, [&] { launch(space, "signal", grid, signaller); });
      seen = seen || signal_was_seen();
    }
    return seen;
  };
  EXPECT_FALSE(overlaps(false));
  if (!overlaps(true)) GTEST_SKIP() << "this build, GPU or tool runs one kernel at a time";
  EXPECT_TRUE(dependent_launch_supported());
}

#ifdef DPTAB_HAS_DEPENDENT_LAUNCH
TEST_F(CudaLaunch, a_launch_that_the_device_refuses_throws_and_leaves_no_error_behind) {
  TeamGrid greedy = grid;
  greedy.scratch_bytes = 1 << 20;
  DPTAB_EXPECT_ERROR(SpaceTraits<Kokkos::Cuda>::run(space, "sums", greedy, kernel),
                     "sums: the launch failed");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}
#endif

std::vector<std::string> seen_by_tool;
void note_begin(const char* label, std::uint32_t /*device*/, std::uint64_t* id) {
  seen_by_tool.emplace_back(label);
  *id = 7;
}
void note_end(std::uint64_t id) { seen_by_tool.push_back(std::to_string(id)); }

TEST_F(CudaLaunch, a_profiling_tool_sees_the_label) {
  namespace tools = Kokkos::Tools::Experimental;
  const tools::EventSet before = tools::get_callbacks();
  seen_by_tool.clear();
  tools::set_begin_parallel_for_callback(note_begin);
  tools::set_end_parallel_for_callback(note_end);
  launch(space, "sums", grid, kernel);
  tools::set_callbacks(before);
  space.fence();
  EXPECT_THAT(seen_by_tool, testing::ElementsAre("sums", "7"));
}

}  // namespace
}  // namespace dptab::test
