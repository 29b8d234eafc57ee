#include "potential/tables/inputs.hpp"

#include <algorithm>
#include <cmath>

#include "potential/model/shapes.hpp"
#include "potential/neighbours/geometry.hpp"

namespace dptab::potential::detail {
namespace {

/// No weight is less: the errors of all distant neighbours and of the padding add up.
constexpr ErrorWeights least_weights{1, 0.1};

/// The longest that a slot's angular components get, at a radial one of `radial`.
double angular_length(const Descriptor& d, std::size_t at, double radial) {
  double scale = 0;
  double shift = 0;
  for (int c = 1; c < traits_of(d).components; ++c) {
    scale = std::max(scale, 1 / std::abs(d.dstd[at + c]));
    shift = std::hypot(shift, d.davg[at + c] / d.dstd[at + c]);
  }
  return radial * scale + shift;
}

}  // namespace

EmbeddingInputs::EmbeddingInputs(const Descriptor& d, const TableContent& content, double distance)
    : of_pairs_(traits_of(d).embeds_pairs) {
  const std::vector<int> first = first_slots(d);
  const double largest = Geometry(switch_of(d), distance, 0, 0).radial();
  for (const TableUse& use : content.uses) {
    const auto statistics = [&](int block) {
      return (static_cast<std::size_t>(use.centre) * first.back() + first[block]) *
             traits_of(d).components;
    };
    const auto length = [&](int block) {
      return d.sel[block] > 0 ? angular_length(d, statistics(block), largest) : 0;
    };
    const std::size_t at = statistics(use.block);
    if (of_pairs_) {
      range_.upper = std::max(range_.upper, length(use.block) * length(use.other_block));
      range_.lower = -range_.upper;
    } else if (use.slots == TableUse::excluded) {
      samples_.push_back({d.excluded_row.empty() ? 0 : d.excluded_row[use.centre], least_weights});
    } else if (use.slots == TableUse::neighbours) {
      add_neighbours(d, at, distance, content.form == TableContent::times_gate);
    } else if (d.sel[use.block] > 0) {
      samples_.push_back({-d.davg[at] / d.dstd[at], least_weights});
    }
  }
  if (samples_.empty()) return;
  std::sort(samples_.begin(), samples_.end(),
            [](const Sample& a, const Sample& b) { return a.x < b.x; });
  range_ = {samples_.front().x, samples_.back().x};
}

void EmbeddingInputs::add_neighbours(const Descriptor& d, std::size_t at, double distance,
                                     bool with_gate) {
  const KindTraits traits = traits_of(d);
  const Switch cutoff = switch_of(d);
  const double inverse = 1 / std::abs(d.dstd[at]);
  constexpr int steps = 200;
  std::vector<double> radii{d.rcut};
  for (int step = 0; step < steps && distance < d.rcut; ++step)
    radii.push_back(distance * std::pow(d.rcut / distance, static_cast<double>(step) / steps));
  // As a function of R[0] the switch has a term of the power 4/3 at the cutoff, whose slope no row
  // can follow. Nor need it, since R[0] hardly changes there; so the weights are followed closely.
  for (int step = 0; with_gate && step < 40; ++step)
    radii.push_back(d.rcut - 0.75 * (d.rcut - radii.back()));
  const ErrorWeights least = with_gate ? ErrorWeights{0.1, 0} : least_weights;
  for (const double r : radii) {
    const Geometry pair(cutoff, r, 0, 0);
    const double x = (pair.radial() - d.davg[at]) / d.dstd[at];
    const double radial_slope = std::abs((pair.sw_slope - pair.radial()) * pair.inverse);
    // With an axis, an embedding is multiplied by R, whose length and derivative then count too.
    const double length = traits.has_axis ? std::hypot(x, angular_length(d, at, pair.radial())) : 1;
    const double change =
        traits.has_axis ? radial_slope * inverse + angular_length(d, at, radial_slope) : 0;
    // A shell holds more neighbours the farther out it is. Where the factors are large so are the
    // forces, and their tolerance is relative.
    const auto weight = [r](double factor) {
      const double of_shell = (1 + r / 2) * factor;
      return std::min(of_shell, std::sqrt(of_shell));
    };
    samples_.push_back({x,
                        {std::max(least.value, weight(length + change)),
                         std::max(least.slope, weight(length * radial_slope * inverse))}});
  }
}

ErrorWeights EmbeddingInputs::weights(double first, double last) const {
  if (of_pairs_) {
    // The term is q g(q). Its force grows with q too, and the tolerance of large forces is
    // relative.
    const double q = std::max(std::abs(first), std::abs(last));
    return {std::sqrt(1 + q), std::sqrt(1 + q) * std::max(q, 0.1)};
  }
  // The samples on either side count too, as there may be none in between.
  auto sample = std::lower_bound(samples_.begin(), samples_.end(), first,
                                 [](const Sample& s, double x) { return s.x < x; });
  if (sample != samples_.begin()) --sample;
  ErrorWeights most;
  for (; sample != samples_.end(); ++sample) {
    most = {std::max(most.value, sample->weights.value),
            std::max(most.slope, sample->weights.slope)};
    if (sample->x >= last) break;
  }
  return most;
}

}  // namespace dptab::potential::detail
