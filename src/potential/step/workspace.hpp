#pragma once

#include "core/shared_arrays.hpp"
#include "potential/step/sum_buffers.hpp"

namespace dptab::potential::detail {

/// The memory that a step needs only while it runs. Schedules that step one after the other on one
/// system share it, and must not outlive it.
template <class Space>
struct Workspace {
  using Arrays = SharedArrays<typename Space::memory_space>;

  Arrays chunk;  ///< behind every buffer that a pass or a stage grows in its `reserve`
  SumBuffers<Space> sums;
  std::uint64_t version = 0;  ///< changes whenever an array may have moved
};

}  // namespace dptab::potential::detail
