#include "table/choose_grid.hpp"

#include <algorithm>
#include <cmath>

namespace dptab::detail {
namespace {

struct Interval {
  double start;
  double end;

  bool empty() const { return !(start < end); }
  double length() const { return end - start; }
  Interval widened_to(double step) const {
    return {std::floor(start / step) * step, std::ceil(end / step) * step};
  }
};

/// The hull of the rows of `step` in `range` that miss a tolerance.
Interval too_coarse(const GridWish& wish, Index width, const Sampler& function, Interval range,
                    double step) {
  const auto misses = [&](double start) {
    const TableInfo row{start, start + step, start + step, step, step};
    const FittedTable fitted = fit_table(Zones::radial, row, width, function);
    const double leeway = wish.leeway ? std::min(wish.leeway(start), wish.leeway(start + step)) : 1;
    return fitted.value.error > leeway * wish.value_tolerance ||
           fitted.slope.error > leeway * wish.slope_tolerance;
  };
  while (!range.empty() && !misses(range.start)) range.start += step;
  while (range.length() > step && !misses(range.end - step)) range.end -= step;
  return range;
}

}  // namespace

std::optional<TableInfo> choose_grid(const GridWish& wish, Index width, const Sampler& function) {
  const Interval wanted{-wish.reach, wish.reach};
  if (!std::isnormal(wanted.length())) return std::nullopt;

  // Halve the step until no row misses; each level looks only where the one before it did.
  struct Level {
    double step;
    Interval missed;
  };
  std::vector<Level> levels;
  double step = std::exp2(std::floor(std::log2(wanted.length() / 8)));
  Interval open = wanted.widened_to(step);
  const double finest = std::ldexp(step, -20);
  for (; !open.empty(); step /= 2) {
    const Interval needed = wanted.widened_to(step);
    open = {std::max(open.start, needed.start), std::min(open.end, needed.end)};
    if (step < finest || open.length() / step > static_cast<double>(wish.max_rows)) {
      return std::nullopt;
    }
    open = too_coarse(wish, width, function, open, step);
    levels.push_back({step, open});
  }

  const double fine = levels.back().step;
  std::optional<TableInfo> best;
  auto fewest = static_cast<double>(wish.max_rows);
  for (const auto& [coarse, missed] : levels) {
    TableInfo info{0, 0, wanted.widened_to(coarse).end, fine, coarse};
    info.lower = missed.empty() ? wanted.widened_to(fine).start : missed.start;
    info.upper = missed.empty() ? info.max : missed.end;
    const double outer = info.max - info.upper + (info.lower + info.max);
    const double rows = (info.upper - info.lower) / fine + outer / coarse;
    if (rows > fewest) continue;
    fewest = rows;
    best = info;
  }
  return best;
}

}  // namespace dptab::detail
