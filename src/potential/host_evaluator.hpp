#pragma once

#include <dptab/potential/calculator.hpp>

namespace dptab::potential::detail {

inline constexpr const char* calculator_name = "dptab::potential::Calculator";

/// An evaluator of one model or several that is given host arrays.
class HostEvaluator {
 public:
  virtual ~HostEvaluator() = default;
  virtual void map_types(const MemberTypes& types) = 0;
  /// With the first model.
  virtual const Results& evaluate(Span<std::int32_t> types, const Cell& cell,
                                  const Request& request) = 0;
  virtual void set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                              Span<std::int32_t> indices) = 0;
  virtual void find_neighbours(Span<std::int32_t> types, const Cell& cell,
                               Span<double> positions) = 0;
  const Results& evaluate(const Request& request) { return evaluate(0, request); }
  virtual const Results& evaluate(int member, const Request& request) = 0;
  virtual const std::vector<BatchResults>& evaluate_batch(const Batch& batch) = 0;
  /// With the first model, in its own types.
  virtual const BatchDescriptors& describe(const Batch& batch) = 0;
};

}  // namespace dptab::potential::detail
