#pragma once

// Runs a chain of calls with and without dependent launch, plainly and in a caller's graph.

#include <gtest/gtest.h>

#include <cstring>
#include <dptab/core/array_ref.hpp>
#include <dptab/core/dependent_launch.hpp>
#include <dptab/core/launch.hpp>
#include <dptab/core/narrow_float.hpp>
#include <functional>
#include <random>
#include <vector>

namespace dptab::test {

/// The worst of predecessors: it releases the next kernel at once, and writes a millisecond later,
/// or when `*signal` is set.
struct LateCopy {
  static constexpr bool has_prologue = true;
  const std::uint64_t* from;
  std::uint64_t* to;
  Index count;
  const std::uint64_t* signal;
  std::uint64_t* signal_seen;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    team.wait_for_previous_kernel();
    team.release_next_kernel();
    if (team.rank() == 0) {
      std::uint64_t seen = 0;
      for (int poll = 0; poll < 4000 && seen == 0; ++poll) seen = team.load_relaxed(signal);
      if (team.index() == 0) *signal_seen = seen;
    }
    team.barrier();
    const Index threads = team.count() * team.size();
    for (Index i = team.index() * team.size() + team.rank(); i < count; i += threads)
      to[i] = from[i];
  }
};

/// The launches of `work`, captured as a caller would.
class CallersGraph {
 public:
  CallersGraph(const Kokkos::Cuda& space, const std::function<void()>& work)
      : stream_(space.cuda_stream()) {
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), cudaSuccess);
    EXPECT_NO_THROW(work());
    EXPECT_EQ(cudaStreamEndCapture(stream_, &graph_), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiateWithFlags(&executable_, graph_, 0), cudaSuccess);
  }
  ~CallersGraph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }
  CallersGraph(const CallersGraph&) = delete;
  CallersGraph& operator=(const CallersGraph&) = delete;

  void replay() const { EXPECT_EQ(cudaGraphLaunch(executable_, stream_), cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

/// All arrays lie in one arena, which a `LateCopy` fills just before the chain. A kernel that does
/// not wait finds zeros, and has its results overwritten.
class CudaChain : public testing::Test {
 protected:
  using Memory = Kokkos::CudaSpace;
  using Work = std::function<void()>;
  using Words = std::vector<std::uint64_t>;

  ~CudaChain() override { enable_dependent_launch(was_enabled_); }

  /// Value i is `make(i, u)`, with a u in [0, 1) that changes from round to round.
  template <class T, int Rank>
  ArrayRef<T, Rank, Memory> input(const std::array<Index, Rank>& extents,
                                  const std::function<double(Index, double)>& make) {
    const ArrayRef<T, Rank, Memory> array = allocate<T, Rank>(extents);
    const std::size_t first = parts_.back().first;
    parts_.back().fill = [=](std::mt19937& engine, Words& words) {
      for (Index i = 0; i < array.size(); ++i) {
        const T value = convert<T>(make(i, static_cast<double>(engine()) * 0x1p-32));
        std::memcpy(reinterpret_cast<char*>(&words[first]) + i * sizeof(T), &value, sizeof(T));
      }
    };
    return array;
  }

  template <class T, int Rank>
  ArrayRef<T, Rank, Memory> input(const std::array<Index, Rank>& extents, double low, double high) {
    return input<T, Rank>(extents, [=](Index, double u) { return low + u * (high - low); });
  }

  /// All bits are ones before the chain.
  template <class T, int Rank>
  ArrayRef<T, Rank, Memory> output(const std::array<Index, Rank>& extents) {
    return allocate<T, Rank>(extents);
  }

  /// Puts the inputs of `round` in place, runs `work` and returns the arena.
  Words run(int round, const Work& work) {
    stage(round);
    copy_late();
    work();
    return arena();
  }

  /// In every mode, `work` must give the bits that `reference` gives with plain launches.
  void expect_same_bits(const Work& reference, const Work& work) {
    constexpr int rounds = 3;
    enable_dependent_launch(false);
    std::vector<Words> expected;
    for (int round = 0; round < rounds; ++round) expected.push_back(run(round, reference));
    expect_outputs_follow_inputs(expected[0], expected[1]);

    for (const bool dependent : {false, true}) {
      SCOPED_TRACE(dependent ? "dependent launches" : "plain launches");
      enable_dependent_launch(dependent);
      for (int round = 0; round < rounds; ++round)
        EXPECT_EQ(first_difference(run(round, work), expected[round]), -1) << "round " << round;
      const CallersGraph graph(space, [&] {
        copy_late();
        work();
      });
      for (int round = 0; round < rounds; ++round) {
        stage(round);
        graph.replay();
        EXPECT_EQ(first_difference(arena(), expected[round]), -1) << "replay " << round;
      }
    }
  }

  void expect_same_bits(const Work& work) { expect_same_bits(work, work); }

  std::uint64_t* signal() const { return flags_.data(); }

  /// Whether the signal was set while the last `LateCopy` was running.
  bool signal_was_seen() const {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), flags_)(1) != 0;
  }

  Kokkos::Cuda space = detail::separate_instance(Kokkos::Cuda());

 private:
  using DeviceWords = Kokkos::View<std::uint64_t*, Memory>;
  static constexpr std::size_t capacity = 1 << 22;
  static constexpr std::size_t alignment = 32;

  struct Part {
    std::size_t first;
    std::size_t count;
    std::function<void(std::mt19937&, Words&)> fill;  ///< empty for an output
  };

  template <class T>
  static T convert(double value) {
    if constexpr (std::is_arithmetic_v<T>) return static_cast<T>(value);
    if constexpr (!std::is_arithmetic_v<T>) return narrow<T>(static_cast<float>(value));
  }

  template <class T, int Rank>
  ArrayRef<T, Rank, Memory> allocate(const std::array<Index, Rank>& extents) {
    const ArrayRef<T, Rank, Memory> array(reinterpret_cast<T*>(arena_.data() + used_), extents);
    const std::size_t count = (array.size() * sizeof(T) + 7) / 8;
    parts_.push_back({used_, count, nullptr});
    used_ += (count + alignment - 1) / alignment * alignment;
    if (used_ > capacity) throw std::length_error("the arena is too small for this test");
    return array;
  }

  void stage(int round) {
    Words words(used_, ~std::uint64_t{0});
    std::mt19937 engine(round);
    for (const Part& part : parts_) {
      if (part.fill) part.fill(engine, words);
    }
    EXPECT_EQ(cudaMemcpy(staged_.data(), words.data(), 8 * used_, cudaMemcpyHostToDevice),
              cudaSuccess);
    Kokkos::deep_copy(arena_, 0);
    Kokkos::deep_copy(flags_, 0);
  }

  void copy_late() const {
    const LateCopy kernel{staged_.data(), arena_.data(), static_cast<Index>(used_), signal(),
                          signal() + 1};
    const TeamGrid grid{16, 256, 0};
    launch(space, "late_copy", grid, kernel);
  }

  Words arena() const {
    space.fence();
    Words words(used_);
    EXPECT_EQ(cudaMemcpy(words.data(), arena_.data(), 8 * used_, cudaMemcpyDeviceToHost),
              cudaSuccess);
    return words;
  }

  /// The number of the first array that differs, or -1.
  int first_difference(const Words& a, const Words& b) const {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (!same(parts_[i], a, b)) return static_cast<int>(i);
    }
    return -1;
  }

  static bool same(const Part& part, const Words& a, const Words& b) {
    return std::memcmp(&a[part.first], &b[part.first], 8 * part.count) == 0;
  }

  /// Otherwise equal bits would prove nothing.
  void expect_outputs_follow_inputs(const Words& a, const Words& b) const {
    for (std::size_t i = 0; i < parts_.size(); ++i)
      EXPECT_FALSE(same(parts_[i], a, b)) << "array " << i << " is the same in two rounds";
  }

  bool was_enabled_ = dependent_launch_enabled();
  DeviceWords arena_{"arena", capacity};
  DeviceWords staged_{"staged", capacity};
  DeviceWords flags_{"flags", 2};
  std::size_t used_ = 0;
  std::vector<Part> parts_;
};

}  // namespace dptab::test
