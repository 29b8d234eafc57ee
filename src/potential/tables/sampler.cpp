#include "potential/tables/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <dptab/table/grid.hpp>

#include "potential/model/shapes.hpp"
#include "potential/model/stored_table.hpp"
#include "potential/neighbours/geometry.hpp"
#include "table/quintic.hpp"

namespace dptab::potential::detail {
namespace {

constexpr int terms = TableData::coefficients_per_channel;

/// Rounding to float32 leaves the values at a row's two ends at odds with its slopes and
/// curvatures, and the quintic between them has a ripple for it. This takes the ripple out, if
/// rounding explains it, and leaves a step of that size at the row's end instead.
void drop_ripple(Quintic<double>& row, const double* next, double h, double noise) {
  const Knot left{row.a[0], row.a[1], 2 * row.a[2]};
  Knot right{next[0], next[1], 2 * next[2]};
  const double expected = left.value + h * (left.slope + right.slope) / 2 +
                          h * h * (left.curvature - right.curvature) / 12;
  if (std::abs(right.value - expected) > noise) return;
  right.value = expected;
  row = hermite(left, right, h);
}

/// The gate, with its derivatives, of the neighbour for which sw / (r + protection) is `s`.
Knot gate_at(const Switch& cutoff, double s) {
  if (cutoff.has_gate_radius()) {
    const double a = cutoff.gate_radius;
    const double rest = std::max(1 - a * s, 0.0);
    return {1 - rest * rest * rest, 3 * a * rest * rest, -6 * a * a * rest};
  }
  // With v from 0 at the cutoff to 1 at the switch's start, r + protection is end - width * v.
  const double width = 1 / cutoff.inverse_width;
  const double end = cutoff.start + width + cutoff.protection;
  if (s <= 0) return {0, end, 0};
  if (s * (end - width) >= 1) return {1, 0, 0};
  const auto sw = [](double v) { return v * v * v * (10 + v * (6 * v - 15)); };
  double v = 0;
  for (int digit = 1; digit <= 70; ++digit) {
    const double next = v + std::ldexp(1.0, -digit);
    if (sw(next) < s * (end - width * next)) v = next;
  }
  const double r = end - width * v;
  const double sw_slope = 30 * v * v * (1 - v) * (1 - v);
  const double sw_curvature = 60 * v * (1 - v) * (1 - 2 * v);
  const double v_slope = r / (sw_slope + s * width);
  const double v_curvature = -(sw_curvature * v_slope + 2 * width) * v_slope * v_slope / r;
  return {s * r, sw_slope * v_slope, sw_curvature * v_slope * v_slope + sw_slope * v_curvature};
}

}  // namespace

EmbeddingSampler::EmbeddingSampler(const Descriptor& d, const TableContent& content,
                                   const std::optional<TypePairs>& pairs)
    : d_(d),
      content_(content),
      network_(d.embeddings[content.network]),
      width_(channels(d)),
      further_inputs_(1) {
  const auto [first, second] = content.types;
  if (content.form == TableContent::with_types) {
    further_inputs_[0] = pairs->inputs(first, second);
    if (traits_of(d).embeds_pairs && first != second)
      further_inputs_.push_back(pairs->inputs(second, first));
  }
  if (content.form == TableContent::times_strip || content.form == TableContent::times_gate)
    strip_ = pairs->strip(first, second);
  if (!network_.table || content.form == TableContent::zeros) return;
  stored_ = table_data_of(d, *network_.table);
  const std::vector<double>& all = stored_->coefficients();
  // Rows that the reader has mended are in double whatever the others are.
  std::size_t floats = 0;
  for (std::size_t at = 0; at < all.size(); at += terms)
    floats += std::abs(all[at]) < 1e38 && static_cast<float>(all[at]) == all[at];
  is_float32_ = 10 * floats > 9 * (all.size() / terms);
}

Jet EmbeddingSampler::operator()(double x) const {
  Jet y = stored_ ? look_up(x) : embed(x);
  Knot gate{1, 0, 0};
  if (content_.form == TableContent::times_gate) {
    const std::size_t at = static_cast<std::size_t>(content_.types[0]) * slots(d_) * 4;
    const double spread = d_.dstd[at];
    gate = gate_at(switch_of(d_), (x + d_.davg[at] / spread) * spread);
    gate = {gate.value, gate.slope * spread, gate.curvature * spread * spread};
  }
  for (std::size_t m = 0; m < strip_.size(); ++m) {
    const Knot factor{1 + gate.value * strip_[m], gate.slope * strip_[m],
                      gate.curvature * strip_[m]};
    y.curvature[m] = y.curvature[m] * factor.value + 2 * y.slope[m] * factor.slope +
                     y.value[m] * factor.curvature;
    y.slope[m] = y.slope[m] * factor.value + y.value[m] * factor.slope;
    y.value[m] *= factor.value;
  }
  return y;
}

Jet EmbeddingSampler::embed(double x) const {
  const std::vector<double> zeros(width_);
  Jet mean{zeros, zeros, zeros};
  if (network_.layers.empty() || content_.form == TableContent::zeros) return mean;
  const double share = 1.0 / static_cast<double>(further_inputs_.size());
  for (const std::vector<double>& further : further_inputs_) {
    Jet input{{x}, {1}, std::vector<double>(1 + further.size())};
    input.value.insert(input.value.end(), further.begin(), further.end());
    input.slope.resize(input.value.size());
    const Jet y = apply_network(network_, std::move(input));
    for (int m = 0; m < width_; ++m) {
      mean.value[m] += share * y.value[m];
      mean.slope[m] += share * y.slope[m];
      mean.curvature[m] += share * y.curvature[m];
    }
  }
  return mean;
}

/// Our rows may reach beyond a stored table, although no atom that uses them does. There the end
/// row goes on, at an argument that levels off smoothly: a kink would cost rows for nothing.
Jet EmbeddingSampler::look_up(double x) const {
  const Grid grid = make_grid(*stored_);
  const double inside = std::clamp(x, grid.left.start, std::nextafter(grid.max, -INFINITY));
  const Location<double> at = grid.locate(inside);
  const double beyond = x - inside;
  const double damping = 1 + std::pow(beyond, 6);
  const double level = beyond == 0 ? 1 : std::pow(damping, -1.0 / 6);
  const double t = at.offset + beyond * level;
  const double t_slope = level / damping;
  const double t_curvature = -7 * std::pow(beyond, 5) * t_slope / damping;

  const double* first = &stored_->coefficients()[Index{at.row} * width_ * terms];
  const bool fine = at.row >= grid.fine.first_row && at.row < grid.right.first_row;
  const bool rippled = is_float32_ && at.row < grid.last_row;
  double largest = 0;
  for (Index m = 0; rippled && m < width_; ++m)
    largest = std::max(largest, std::abs(first[m * terms]));
  Jet y;
  for (Index m = 0; m < width_; ++m) {
    Quintic<double> row{};
    std::copy_n(first + m * terms, terms, row.a);
    if (rippled) {
      drop_ripple(row, first + (width_ + m) * terms, fine ? grid.fine.step : grid.right.step,
                  2.5 * noise() * largest);
    }
    y.value.push_back(row.value(t));
    y.slope.push_back(row.slope(t) * t_slope);
    y.curvature.push_back(row.curvature(t) * t_slope * t_slope + row.slope(t) * t_curvature);
  }
  return y;
}

}  // namespace dptab::potential::detail
