#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <thread>
#include <vector>

#include "frame.hpp"

namespace {

TEST(CApi, DescribesTheModel) {
  EXPECT_EQ(dptab_type_count(water()), 2);
  EXPECT_STREQ(dptab_type_name(water(), 1), "H");
  EXPECT_EQ(dptab_type_name(water(), 2), nullptr);
  EXPECT_EQ(dptab_type_name(nullptr, 0), nullptr);
  EXPECT_EQ(dptab_cutoff(water()), 6);
  EXPECT_EQ(dptab_fparam_count(water()) + dptab_aparam_count(water()), 0);
  EXPECT_TRUE(says(dptab_start(0, 1), DPTAB_WARNING, "runs already"));
}

TEST(CApi, AListWithGhostsEqualsThePeriodicCell) {
  const std::array<double, 9> cell{5.5, 0, 0, 0, 0, 0, 0, 0, 0};
  const std::array<int, 3> periodic{1, 0, 0};
  Frame chain;
  ASSERT_EQ(chain.evaluate(cell.data(), periodic.data()), DPTAB_OK) << dptab_message();

  Frame listed;
  for (const double shift : {-cell[0], cell[0]}) {
    for (int at = 0; at < 9; ++at) {
      listed.positions.push_back(chain.positions[at] + (at % 3 == 0 ? shift : 0));
    }
    listed.types.insert(listed.types.end(), chain.types.begin(), chain.types.end());
  }
  const std::vector<int64_t> offsets{0, 8, 16, 24};
  std::vector<int32_t> indices;
  for (int at = 0; at < 27; ++at) {
    if (at / 9 != at % 9) indices.push_back(at % 9);
  }
  const dptab_inputs in = listed.inputs();
  const dptab_outputs out = listed.outputs();
  ASSERT_EQ(
      dptab_set_neighbours(water(), 9, listed.types.data(), 3, offsets.data(), indices.data()),
      DPTAB_OK);
  ASSERT_EQ(dptab_evaluate_listed(water(), &in, &out), DPTAB_OK) << dptab_message();

  EXPECT_NEAR(listed.energy, chain.energy, 1e-11);
  EXPECT_GT(std::abs(listed.forces[9]), 1e-6);
  for (int at = 0; at < 9; ++at) {
    const double sum = listed.forces[at] + listed.forces[at + 9] + listed.forces[at + 18];
    EXPECT_NEAR(sum, chain.forces[at], 1e-11);
    EXPECT_NEAR(listed.virial[at], chain.virial[at], 1e-11);
  }

  chain.evaluate();
  EXPECT_TRUE(says(dptab_evaluate_listed(water(), &in, &out), DPTAB_BAD_INPUT, "set_neighbours"));
}

TEST(CApi, WarnsOfMoreNeighboursThanSel) {
  const std::array<double, 9> cell{2.2, 0, 0, 0, 2.3, 0, 0, 0, 2.4};
  Frame dense;
  EXPECT_TRUE(says(dense.evaluate(cell.data()), DPTAB_WARNING, "sel: 3"));
  EXPECT_NE(dense.energy, 7);
  EXPECT_EQ(dense.evaluate(), DPTAB_OK);
  EXPECT_STREQ(dptab_message(), "");
}

TEST(CApi, AFailedOpenGivesNoHandle) {
  dptab_model* model = water();
  EXPECT_TRUE(says(dptab_open("absent.dp", 0, 0, nullptr, &model), DPTAB_BAD_INPUT, "absent.dp"));
  EXPECT_EQ(model, nullptr);
  EXPECT_TRUE(says(dptab_open(model_path, 9, 0, nullptr, &model), DPTAB_BAD_INPUT, "precision"));
  EXPECT_TRUE(says(dptab_open(model_path, 0, -1, nullptr, &model), DPTAB_BAD_INPUT, "tolerance"));
  EXPECT_TRUE(says(dptab_open(model_path, DPTAB_EXACT, 0, "tpu", &model), DPTAB_BAD_INPUT, "tpu"));
  EXPECT_TRUE(says(dptab_open(nullptr, 0, 0, nullptr, &model), DPTAB_BAD_INPUT, "path is NULL"));
  EXPECT_TRUE(says(dptab_open(model_path, 0, 0, nullptr, nullptr), DPTAB_BAD_INPUT, "model is"));
  dptab_close(nullptr);
}

TEST(CApi, OpensTheBytesOfAFile) {
  char* contents = nullptr;
  dptab_options options{};
  ASSERT_EQ(dptab_read_file(model_path, &contents, &options.size), DPTAB_OK) << dptab_message();
  options.contents = contents;
  options.precision = DPTAB_EXACT;
  dptab_model* model = nullptr;
  EXPECT_EQ(dptab_open_with("a name", &options, &model), DPTAB_OK) << dptab_message();
  EXPECT_STREQ(dptab_type_name(model, 0), "O");
  dptab_close(model);

  options.size = 100;
  EXPECT_TRUE(says(dptab_open_with("a name", &options, &model), DPTAB_BAD_INPUT, "a name"));
  dptab_free_file(contents);
  EXPECT_TRUE(says(dptab_read_file("absent", &contents, &options.size), DPTAB_BAD_INPUT, "absent"));
}

TEST(CApi, BadInputLeavesTheOutputsAndTheModel) {
  Frame frame;
  dptab_inputs in = frame.inputs();
  const dptab_outputs out = frame.outputs();
  const int32_t* types = frame.types.data();
  const auto refuses = [&](dptab_model* model, int64_t atoms, const int32_t* given,
                           const int* periodic, const char* text) {
    return says(dptab_evaluate(model, atoms, given, nullptr, periodic, &in, &out), DPTAB_BAD_INPUT,
                text);
  };
  const std::array<int, 3> periodic{0, 1, 0};
  EXPECT_TRUE(refuses(nullptr, 3, types, nullptr, "model is NULL"));
  EXPECT_TRUE(refuses(water(), -3, types, nullptr, "atoms must be"));
  EXPECT_TRUE(refuses(water(), 3, nullptr, nullptr, "types is NULL"));
  EXPECT_TRUE(refuses(water(), 3, types, periodic.data(), "cell"));
  in.fparam = in.positions;
  EXPECT_TRUE(refuses(water(), 3, types, nullptr, "takes no fparam"));
  in.fparam = nullptr;
  frame.types[1] = 2;
  EXPECT_TRUE(refuses(water(), 3, types, nullptr, "type"));
  frame.types[1] = 1;
  frame.positions[4] = std::nan("");
  EXPECT_TRUE(refuses(water(), 3, types, nullptr, "atom 1"));
  EXPECT_EQ(frame.energy, 7);

  const std::array<int64_t, 2> offsets{0, 1};
  const int32_t beyond = 3;
  frame.positions[4] = 0;
  EXPECT_EQ(dptab_set_neighbours(water(), 3, types, 4, offsets.data(), &beyond), DPTAB_BAD_INPUT);
  dptab_set_neighbours(water(), 3, types, 1, offsets.data(), &beyond);
  EXPECT_EQ(dptab_evaluate_listed(water(), &in, &out), DPTAB_BAD_INPUT);
  EXPECT_EQ(Frame().evaluate(), DPTAB_OK) << dptab_message();
}

TEST(CApi, RunningOutOfMemoryHasItsOwnCodeAndLeavesTheModel) {
  const Frame frame;
  // No machine has room for this list, so its indices are never read.
  const std::array<int64_t, 2> offsets{0, int64_t{1} << 45};
  const int32_t index = 1;
  EXPECT_TRUE(says(dptab_set_neighbours(water(), 3, frame.types.data(), 1, offsets.data(), &index),
                   DPTAB_OUT_OF_MEMORY, "does not fit in"));
  EXPECT_EQ(Frame().evaluate(), DPTAB_OK) << dptab_message();
}

// Vendor libraries make such objects on first use, and Kokkos calls on them as it ends.
TEST(CApi, KokkosEndsBeforeStaticObjectsThatAreYoungerThanIt) {
  water();
  static const struct Young {
    ~Young() {
      if (!says(Frame().evaluate(), DPTAB_BAD_INPUT, "finalised")) std::_Exit(1);
    }
  } young;
}

TEST(CApi, ThreadsTakeTurns) {
  Frame expected;
  ASSERT_EQ(expected.evaluate(), DPTAB_OK);
  std::vector<Frame> frames(4);
  std::vector<std::thread> threads;
  threads.reserve(frames.size());
  for (Frame& frame : frames) {
    threads.emplace_back([&frame] {
      for (int repeat = 0; repeat < 20; ++repeat) EXPECT_EQ(frame.evaluate(), DPTAB_OK);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Frame& frame : frames) EXPECT_EQ(frame.forces, expected.forces);
}

TEST(CApi, AChildForkedDuringAnotherThreadsCallDoesNotHang) {
  Frame expected;
  ASSERT_EQ(expected.evaluate(), DPTAB_OK);
  std::atomic<bool> done{false};
  std::thread caller([&done] {
    for (Frame frame; !done;) frame.evaluate();
  });
  for (int repeat = 0; repeat < 5; ++repeat) {
    usleep(2000);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      Frame frame;
      const int code = frame.evaluate();
      // A GPU does not follow a fork.
      _exit(code == DPTAB_OK ? frame.forces != expected.forces
                             : !says(code, DPTAB_BAD_INPUT, "forked"));
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
  caller.join();
}

}  // namespace
