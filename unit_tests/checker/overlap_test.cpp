// The rules of dependent launch.

#include "checker/support.hpp"

namespace dptab::checker::test {

enum class Mistake {
  none,
  loads_first,
  loads_a_constant_first,
  stores_first,
  counts_first,
  only_one_thread_waits,
  releases_first,
  leavers_release_too,
  only_leavers_release,
};

/// The threads below `count` scale a value each, and the others leave early.
struct Scale {
  static constexpr bool has_prologue = true;
  Mistake mistake;
  int count;
  const int* factor;
  unsigned* values;

  static constexpr int first_line = __LINE__;
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int item = static_cast<int>(team.index()) * team.size() + team.rank();
    if (item >= count) {
      if (mistake < Mistake::leavers_release_too) return;
      team.wait_for_previous_kernel();
      team.release_next_kernel();  // first_line + 7
      return;
    }
    unsigned* own = values + item;
    const int by = team.template load<int, Access::settled>(factor);  // first_line + 11
    team.prefetch(own);
    if (mistake == Mistake::loads_first) team.template load<int>(own);  // first_line + 13
    if (mistake == Mistake::loads_a_constant_first) team.template load<int, Access::constant>(own);
    if (mistake == Mistake::stores_first) team.store(own, 0U);
    if (mistake == Mistake::counts_first) team.fetch_add(own, 1U);
    if (mistake == Mistake::releases_first) team.release_next_kernel();
    if (mistake != Mistake::only_one_thread_waits || item == 0) team.wait_for_previous_kernel();
    if (mistake == Mistake::none || mistake == Mistake::leavers_release_too)
      team.release_next_kernel();  // first_line + 20
    team.store(own, by * team.template load<unsigned>(own));
  }
};

struct SetFactor {
  int* factor;

  static constexpr int line = __LINE__ + 3;
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    if (team.rank() == 0) team.store(factor, 3);
  }
};

namespace {

using testing::HasSubstr;

class Overlap : public testing::Test {
 protected:
  static constexpr int count = 150;
  Scale scale(Mistake mistake, int items = count) {
    return {mistake, items, &factor, values.data()};
  }

  const TeamGrid grid{2, 128, 0};
  const TeamGrid one_team{1, 64, 0};
  int factor = 2;
  std::vector<unsigned> values = std::vector<unsigned>(count, 1);
};

TEST_F(Overlap, a_prologue_may_read_what_is_settled_and_threads_may_leave_in_silence) {
  expect_verdict(clean, grid, scale(Mistake::none));
  EXPECT_THAT(values, testing::Each(1U << (2 * every_order.size())));
}

TEST_F(Overlap, any_other_access_needs_the_thread_itself_to_have_waited) {
  for (const Mistake mistake :
       {Mistake::loads_first, Mistake::loads_a_constant_first, Mistake::stores_first,
        Mistake::counts_first, Mistake::only_one_thread_waits}) {
    expect_verdict(Fault::access_before_wait, grid, scale(mistake));
  }
  const Party party = must_fail(Space<32>(), grid, scale(Mistake::loads_first)).parties().at(0);
  EXPECT_EQ(party.file, __FILE__);
  EXPECT_EQ(party.line, Scale::first_line + 13);
}

TEST_F(Overlap, what_the_previous_kernel_wrote_is_not_settled) {
  const SetFactor set{&factor};
  const auto check = [&](const auto& space) {
    launch(space, "set_factor", one_team, set);
    const Finding finding = must_fail(space, grid, scale(Mistake::none));
    EXPECT_EQ(finding.fault(), Fault::access_before_wait);
    EXPECT_THAT(finding.what(), HasSubstr("by set_factor"));
    EXPECT_EQ(finding.parties().at(0).line, SetFactor::line);
    EXPECT_EQ(finding.parties().at(1).line, Scale::first_line + 11);

    // A fence settles it, and so does a kernel in between.
    launch(space, "set_factor", one_team, set);
    space.fence();
    launch(space, "scale", grid, scale(Mistake::none));
    int other = 0;
    const SetFactor between{&other};
    launch(space, "set_factor", one_team, set);
    launch(space, "between", one_team, between);
    launch(space, "scale", grid, scale(Mistake::none));
  };
  check(Space<32>());
  check(Space<64>());
}

TEST_F(Overlap, a_kernel_may_neither_end_nor_release_without_having_waited) {
  expect_verdict(Fault::missing_wait, grid, scale(Mistake::none, 0));
  expect_verdict(clean, grid, scale(Mistake::none, 1));
  expect_verdict(Fault::early_release, grid, scale(Mistake::releases_first));
}

TEST_F(Overlap, threads_that_leave_early_may_not_signal_for_their_team) {
  expect_verdict(Fault::early_release, grid, scale(Mistake::leavers_release_too));
  expect_verdict(Fault::early_release, grid, scale(Mistake::only_leavers_release));
  // A team that leaves as a whole signals for nobody else.
  expect_verdict(clean, grid, scale(Mistake::leavers_release_too, 128));

  const Finding finding = must_fail(Space<64>(), grid, scale(Mistake::leavers_release_too));
  ASSERT_EQ(finding.parties().size(), 2U);
  EXPECT_EQ(finding.parties()[0].threads, ranks(0, 21));
  EXPECT_EQ(finding.parties()[0].line, Scale::first_line + 20);
  EXPECT_EQ(finding.parties()[1].threads, ranks(22, 127));
  EXPECT_EQ(finding.parties()[1].line, Scale::first_line + 7);
}

}  // namespace
}  // namespace dptab::checker::test
