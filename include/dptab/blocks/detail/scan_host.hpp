#pragma once

// The scan on CPU spaces. Blocks have a fixed length and are combined from left to right, so the
// bits do not depend on the number of threads.

#include <algorithm>
#include <dptab/blocks/detail/scan_problem.hpp>

namespace dptab::detail {

template <class T, class Op>
class HostScan {
 public:
  explicit HostScan(const ScanProblem<T, Op>& problem) : problem_(problem) {}

  template <class Space>
  void run(const Space& space) const {
    using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>;
    const Index blocks = (problem_.length + block_length - 1) / block_length;
    const HostScan scan = *this;
    if (blocks <= 2 || space.concurrency() == 1) {
      Kokkos::parallel_for("dptab::scan", Policy(space, 0, 1), [=](Index) {
        T before = scan.problem_.identity;
        if (blocks == 0 && scan.problem_.total != nullptr) *scan.problem_.total = before;
        for (Index block = 0; block < blocks; ++block) {
          before = scan.problem_.op(before, scan.template scan_block<true>(block, before));
        }
      });
      return;
    }
    // Threads that wait for one another would stall whenever the system deschedules one.
    Kokkos::parallel_for("dptab::scan::reduce", Policy(space, 0, blocks), [=](Index block) {
      scan.keep(block, scan.template scan_block<false>(block, scan.problem_.identity));
    });
    Kokkos::parallel_for("dptab::scan::blocks", Policy(space, 0, 1), [=](Index) {
      T before = scan.problem_.identity;
      for (Index block = 0; block < blocks; ++block) {
        const T aggregate = scan.kept(block);
        scan.keep(block, before);
        before = scan.problem_.op(before, aggregate);
      }
    });
    Kokkos::parallel_for("dptab::scan::write", Policy(space, 0, blocks), [=](Index block) {
      scan.template scan_block<true>(block, scan.kept(block));
    });
  }

 private:
  static constexpr Index block_length = 8192;
  static_assert(block_length >= ScanItems<T>::smallest_tile, "the workspace holds a T per tile");
  /// Chunks are scanned independently, which leaves one dependent operation per chunk.
  static constexpr int chunk = 4;

  /// Returns the block's aggregate and, if asked, writes its results.
  template <bool Writes>
  T scan_block(Index block, const T before) const {
    const Op op = problem_.op;
    const Index begin = block * block_length;
    const Index end = std::min(problem_.length, begin + block_length);
    const T* x = problem_.x;
    T* out = problem_.out;
    const bool exclusive = problem_.exclusive;
    const T last_input = x[end - 1];
    T aggregate = problem_.identity;
    Index i = begin;
    for (; i + chunk <= end; i += chunk) {
      const T one = x[i];
      const T two = op(one, x[i + 1]);
      const T three = op(two, x[i + 2]);
      const T four = op(two, op(x[i + 2], x[i + 3]));
      if constexpr (Writes) {
        const T base = op(before, aggregate);
        T* first_inclusive = out + i + (exclusive ? 1 : 0);
        out[exclusive ? i : i + 3] = exclusive ? base : op(base, four);
        first_inclusive[0] = op(base, one);
        first_inclusive[1] = op(base, two);
        first_inclusive[2] = op(base, three);
      }
      aggregate = op(aggregate, four);
    }
    for (; i < end; ++i) {
      const T next = op(aggregate, x[i]);
      if constexpr (Writes) out[i] = op(before, exclusive ? aggregate : next);
      aggregate = next;
    }
    if (Writes && end == problem_.length && problem_.total != nullptr) {
      *problem_.total = exclusive ? op(out[end - 1], last_input) : out[end - 1];
    }
    return aggregate;
  }

  /// Leaves the upper half of each word zero, which a GPU's look-back reads as empty.
  void keep(Index block, const T& value) const {
    std::uint32_t parts[words_per_entry<T>] = {};
    copy_bytes(parts, &value, sizeof(T));
    std::copy_n(parts, words_per_entry<T>, problem_.state.words + block * words_per_entry<T>);
  }

  T kept(Index block) const {
    std::uint32_t parts[words_per_entry<T>];
    std::copy_n(problem_.state.words + block * words_per_entry<T>, words_per_entry<T>, parts);
    T value = problem_.identity;
    copy_bytes(&value, parts, sizeof(T));
    return value;
  }

  ScanProblem<T, Op> problem_;
};

}  // namespace dptab::detail
