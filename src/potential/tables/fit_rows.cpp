#include "potential/tables/fit_rows.hpp"

#include <algorithm>
#include <map>

#include "table/quintic.hpp"

namespace dptab::potential::detail {
namespace {

constexpr int terms = TableData::coefficients_per_channel;

/// The rows on one side of the origin. A row is named by the bits of the distances at its two ends.
class Side {
 public:
  Side(const EmbeddingSampler& function, const EmbeddingInputs& inputs, const RowWish& wish,
       double sign, FittedRows& result)
      : function_(function),
        inputs_(inputs),
        wish_(wish),
        sign_(sign),
        reach_(sign > 0 ? inputs.range().upper - inputs.origin()
                        : inputs.origin() - inputs.range().lower),
        result_(result) {}

  /// Appends the side's cells to the table, and returns its rows as (rows, channels, 6).
  std::optional<std::vector<double>> fit() {
    // The innermost row is as long as it can be. No row is longer than an eighth of the range, so
    // that none steps over a feature unseen.
    int inner = OctaveGrid::cells - 4;
    while (inner > 4 && distance(start_of(inner)) > reach_ / 8) inner -= 4;
    for (; !keeps_tolerance(0, start_of(inner)); inner -= 4) {
      if (inner == 4) return std::nullopt;
    }
    add_row(0, start_of(inner));
    std::vector<GridCell>& cells = result_.table.cells;
    cells.insert(cells.end(), inner, {0, OctaveGrid::origin_shift});

    for (int cell = inner; cell < OctaveGrid::cells;) {
      const std::int32_t start = start_of(cell);
      // Rounding may take an input a little beyond the range.
      if (distance(start) > reach_ * (1 + 1e-5)) {
        cells.insert(cells.end(), OctaveGrid::cells - cell, {0, OctaveGrid::origin_shift});
        break;
      }
      const std::optional<int> shift = longest_rows(cell);
      if (!shift) return std::nullopt;
      const std::int32_t length = 1 << std::max(*shift, OctaveGrid::cell_shift);
      cells.insert(cells.end(), length >> OctaveGrid::cell_shift,
                   {rows_ - (start >> *shift), *shift});
      for (std::int32_t at = start; at < start + length; at += 1 << *shift)
        add_row(at, at + (1 << *shift));
      cell += length >> OctaveGrid::cell_shift;
      knots_.erase(knots_.begin(), knots_.lower_bound(start + length));
    }
    if (overflowed_) return std::nullopt;
    return std::move(coefficients_);
  }

 private:
  struct Errors {
    double value = 0;
    double slope = 0;
    double noise = 0;
  };

  std::int32_t start_of(int cell) const {
    return (wish_.grid.first_cell + cell) << OctaveGrid::cell_shift;
  }
  static double distance(std::int32_t bits) { return bit_cast<float>(bits); }
  double input(double at) const { return inputs_.origin() + sign_ * at; }

  /// The middle of the innermost row, too, is a float.
  static std::int32_t middle(std::int32_t start, std::int32_t end) {
    return bit_cast<std::int32_t>(static_cast<float>((distance(start) + distance(end)) / 2));
  }

  const Jet& knot(std::int32_t bits) {
    const auto [entry, is_new] = knots_.try_emplace(bits);
    Jet& jet = entry->second;
    if (!is_new) return jet;
    jet = function_(input(distance(bits)));
    for (const std::vector<double>* part : {&jet.value, &jet.slope, &jet.curvature}) {
      for (const double number : *part) overflowed_ = overflowed_ || !(std::abs(number) < 1e30);
    }
    return jet;
  }

  static Knot channel(const Jet& jet, std::size_t m) {
    return {jet.value[m], jet.slope[m], jet.curvature[m]};
  }

  /// The error of a quintic goes as t^3 (1 - t)^3 times a function that changes slowly. So its
  /// value, slope and curvature in the middle tell its size all over the row.
  Errors errors_of(std::int32_t start, std::int32_t end) {
    const Jet& left = knot(start);
    const Jet& right = knot(end);
    const Jet& centre = knot(middle(start, end));
    const double h = sign_ * (distance(end) - distance(start));
    Errors errors;
    for (std::size_t m = 0; m < left.value.size(); ++m) {
      const Quintic<double> row = hermite(channel(left, m), channel(right, m), h);
      errors.value = std::max({errors.value, std::abs(row.value(h / 2) - centre.value[m]),
                               std::abs((row.slope(h / 2) - centre.slope[m]) * h) / 3,
                               std::abs(row.curvature(h / 2) - centre.curvature[m]) * h * h / 24});
      errors.noise = std::max(errors.noise, function_.noise() * std::abs(centre.value[m]));
    }
    errors.slope = 3.5 * errors.value / std::abs(h);
    return errors;
  }

  ErrorWeights weights_of(std::int32_t start, std::int32_t end) const {
    const double near = input(distance(start));
    const double far = input(std::min(distance(end), reach_));
    return inputs_.weights(std::min(near, far), std::max(near, far));
  }

  bool keeps_tolerance(std::int32_t start, std::int32_t end) {
    if (distance(start) > reach_ * (1 + 1e-5)) return true;
    if (distance(end) - distance(start) < function_.shortest_useful_step(distance(start)))
      return true;
    const Errors errors = errors_of(start, end);
    const ErrorWeights weights = weights_of(start, end);
    return overflowed_ || errors.value <= 2 * errors.noise ||
           errors.value * weights.value + errors.slope * weights.slope <= wish_.tolerance;
  }

  /// The largest shift whose rows serve the cell. A long row serves the next cells as well.
  std::optional<int> longest_rows(int cell) {
    const std::int32_t start = start_of(cell);
    int shift = OctaveGrid::octave_shift;
    while (start % (1 << shift) != 0 ||
           (distance(start + (1 << shift)) - distance(start) > reach_ / 8 && shift > 19)) {
      --shift;
    }
    for (; shift > 0; --shift) {
      const std::int32_t length = 1 << std::max(shift, OctaveGrid::cell_shift);
      if (rows_ + (length >> shift) > wish_.max_rows) break;
      std::int32_t at = start;
      while (at < start + length && keeps_tolerance(at, at + (1 << shift))) at += 1 << shift;
      if (at == start + length) return shift;
    }
    return std::nullopt;
  }

  void add_row(std::int32_t start, std::int32_t end) {
    const double step = distance(end) - distance(start);
    const Jet& left = knot(start);
    const Jet& right = knot(end);
    for (std::size_t m = 0; m < left.value.size(); ++m) {
      const Quintic<double> row = hermite(channel(left, m), channel(right, m), sign_ * step);
      coefficients_.insert(coefficients_.end(), row.a, row.a + terms);
    }
    ++rows_;
    const bool in_range = distance(start) <= reach_;
    const ErrorWeights weights = in_range ? weights_of(start, end) : ErrorWeights{};
    if (!wish_.two_sided) result_.table.spans.push_back({step, weights});
    if (!in_range) return;

    const Errors errors = errors_of(start, end);
    result_.shortest_step = std::min(result_.shortest_step, step);
    result_.longest_step = std::max(result_.longest_step, step);
    result_.value_error = std::max(result_.value_error, errors.value);
    result_.slope_error = std::max(result_.slope_error, errors.slope);
    const double most = wish_.basis_tolerance / std::max(2 * errors.noise, 1e-300);
    const auto add_sample = [&](const Jet& jet) {
      for (const double value : jet.value)
        result_.samples.push_back(value * std::min(weights.value, most));
      for (const double slope : jet.slope)
        result_.samples.push_back(slope * std::min(weights.slope, most));
    };
    add_sample(left);
    if (distance(end) <= reach_) return add_sample(knot(middle(start, end)));
    add_sample(function_(input((distance(start) + reach_) / 2)));
    add_sample(function_(input(reach_)));
  }

  const EmbeddingSampler& function_;
  const EmbeddingInputs& inputs_;
  const RowWish& wish_;
  double sign_;
  double reach_;
  FittedRows& result_;
  std::map<std::int32_t, Jet> knots_;
  std::vector<double> coefficients_;
  std::int32_t rows_ = 0;
  bool overflowed_ = false;
};

/// One constant row, for slots that all have the same input and no derivative.
void fit_point(const EmbeddingSampler& function, int sides, FittedRows& result) {
  OctaveTable& table = result.table;
  result.samples = function(table.origin).value;
  table.cells.assign(std::size_t{OctaveGrid::cells} * sides, {0, OctaveGrid::origin_shift});
  table.rows = sides;
  if (sides == 1) table.spans = {{0, {1, 0}}};
  for (int side = 0; side < sides; ++side) {
    for (const double value : result.samples)
      table.coefficients.insert(table.coefficients.end(), {value, 0, 0, 0, 0, 0});
  }
}

}  // namespace

std::optional<FittedRows> fit_rows(const EmbeddingSampler& function, const EmbeddingInputs& inputs,
                                   const RowWish& wish) {
  FittedRows result;
  OctaveTable& table = result.table;
  table.origin = inputs.origin();
  const auto row_size = static_cast<Index>(function(table.origin).value.size()) * terms;
  const int sides = wish.two_sided ? 2 : 1;
  if (inputs.range().lower == inputs.range().upper) {
    fit_point(function, sides, result);
    return result;
  }
  for (int side = 0; side < sides; ++side) {
    const auto rows = Side(function, inputs, wish, side == 0 ? 1 : -1, result).fit();
    if (!rows) return std::nullopt;
    const Index count = static_cast<Index>(rows->size()) / row_size;
    table.rows = std::max(table.rows, sides * count);
    table.coefficients.resize(table.rows * row_size);
    for (Index row = 0; row < count; ++row) {
      std::copy_n(rows->begin() + row * row_size, row_size,
                  table.coefficients.begin() + (sides * row + side) * row_size);
    }
  }
  return result;
}

}  // namespace dptab::potential::detail
