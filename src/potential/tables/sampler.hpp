#pragma once

#include <algorithm>
#include <dptab/table/table_data.hpp>

#include "potential/dense/jet.hpp"
#include "potential/tables/contents.hpp"
#include "potential/tables/type_vectors.hpp"

namespace dptab::potential::detail {

/// The function that a table is to hold, from an embedding network or from its stored table.
class EmbeddingSampler {
 public:
  /// `pairs` is needed unless the content is a plain embedding.
  EmbeddingSampler(const Descriptor& d, const TableContent& content,
                   const std::optional<TypePairs>& pairs);

  Jet operator()(double x) const;

  /// The rounding in a sample, relative to the largest channel. No fit can be better.
  double noise() const { return is_float32_ ? 3e-7 : 2e-15; }
  /// Rows shorter than this, at `distance` from the origin, could only follow the seams between
  /// those of a stored table.
  double shortest_useful_step(double distance) const {
    const double step = stored_ ? stored_->info().fine_step / (is_float32_ ? 2 : 32) : 0;
    return content_.form == TableContent::times_gate ? std::min(step, distance / 8) : step;
  }
  /// Whether this is a stored table that was computed in single precision.
  bool is_float32() const { return is_float32_; }

 private:
  Jet embed(double x) const;
  Jet look_up(double x) const;

  const Descriptor& d_;
  const TableContent& content_;
  const Network& network_;
  int width_;
  /// What follows x in the network's input. Two neighbours count in both orders, and so have two.
  std::vector<std::vector<double>> further_inputs_;
  std::vector<double> strip_;
  std::optional<TableData> stored_;
  bool is_float32_ = false;
};

}  // namespace dptab::potential::detail
