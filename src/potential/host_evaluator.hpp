#pragma once

#include <dptab/potential/calculator.hpp>

namespace dptab::potential::detail {

/// An evaluator that is given host arrays.
class HostEvaluator {
 public:
  virtual ~HostEvaluator() = default;
  virtual const Results& evaluate(Span<std::int32_t> types, const Cell& cell,
                                  const Request& request) = 0;
  virtual void set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                              Span<std::int32_t> indices) = 0;
  virtual const Results& evaluate(const Request& request) = 0;

  std::vector<BatchResults> batch_results{1};
  std::vector<Calculator> members;
  MemberTypes member_types;
  int fparams = 0;
  int aparams = 0;
};

}  // namespace dptab::potential::detail
