// A step that is shared among borrowed threads.

#include <sys/wait.h>
#include <unistd.h>

#include <dptab/core/launch.hpp>

#include "core/instantiate.hpp"
#include "potential/harness.hpp"
#include "potential/host_evaluator_on.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using Host = detail::PlainHostSpace;

class BorrowedThreads : public testing::Test {
 protected:
  void SetUp() override {
    if (!detail::has_openmp_threads()) GTEST_SKIP() << "this build lends no threads";
  }

  static Results on_threads(int count, const Potential& potential, const io::Frame& frame) {
    detail::BorrowedThreads threads = detail::openmp_threads();
    threads.count = count;
    potential::detail::HostEvaluatorOn<Host> evaluator(Host(), {potential}, threads);
    return evaluate(evaluator, frame);
  }
};

TEST_F(BorrowedThreads, give_the_results_of_one_thread_and_the_same_bits_each_time) {
  potential::Options options;
  options.table_distance = 1.7;
  const io::Frame frame = random_frame(700);
  for (const Potential& form : {Potential(random_model(), options), exactly(random_model())}) {
    const Results expected = on_cpu(form, frame);
    const Results found = on_threads(3, form, frame);
    expect_close(found, expected, 1e-11);
    EXPECT_EQ(found.status.close_atoms, expected.status.close_atoms);
    expect_close(on_threads(3, form, frame), found, 0);
  }
}

TEST_F(BorrowedThreads, are_not_awaited_in_the_child_of_a_fork) {
  if (SpaceTraits<Kokkos::DefaultExecutionSpace>::uses_teams)
    GTEST_SKIP() << "Kokkos cannot allocate in the child of a process that has a GPU";
  const Potential potential(random_model());
  const io::Frame frame = random_frame(100);
  const double energy = on_threads(2, potential, frame).energy;
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(std::abs(on_threads(2, potential, frame).energy - energy) < 1e-9 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(BorrowedThreads, follow_omp_num_threads_and_default_to_one_for_each_mpi_rank) {
  const auto count_with = [](const char* threads, const char* ranks) {
    setenv("OMP_NUM_THREADS", threads, 1);
    setenv("OMPI_COMM_WORLD_SIZE", ranks, 1);
    _exit(detail::openmp_threads().count);
  };
  // The child of a plain fork would have one thread whatever the variables say.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(count_with("5", "4"), testing::ExitedWithCode(5), "");
  EXPECT_EXIT(count_with("", "4"), testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace dptab::test
