#pragma once

// The inputs that an embedding network can get, and how much its errors count at each.

#include "potential/tables/contents.hpp"

namespace dptab::potential::detail {

struct InputRange {
  double lower = 0;
  double upper = 0;
};

/// The factors by which an error in a table's value and in its slope reach a force, but for one
/// that depends on the fitting net.
struct ErrorWeights {
  double value = 0;
  double slope = 0;
};

class EmbeddingInputs {
 public:
  /// For pairs from `distance` up. The statistics must be the same in all slots of a block.
  EmbeddingInputs(const Descriptor& d, const TableContent& content, double distance);

  const InputRange& range() const { return range_; }
  /// Where the inputs crowd: at a neighbour on the cutoff, or at pairs that are at right angles.
  double origin() const { return of_pairs_ ? 0 : range_.lower; }
  /// The largest weights of the inputs from `first` to `last`.
  ErrorWeights weights(double first, double last) const;

 private:
  struct Sample {
    double x;
    ErrorWeights weights;
  };

  void add_neighbours(const Descriptor& d, std::size_t at, double distance, bool with_gate);

  bool of_pairs_;
  InputRange range_;
  std::vector<Sample> samples_;  ///< by input; none for pairs
};

}  // namespace dptab::potential::detail
