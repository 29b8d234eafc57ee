#include "table/piecewise.hpp"

#include <cmath>

namespace dptab::detail {
namespace {

/// The slope of a fitted quintic errs as this power of the step.
constexpr double order = 5;

struct Stretch {
  double start;
  double end;
  double step;

  double rows() const { return std::max(std::ceil((end - start) / step), 1.0); }
};

/// In equal steps no longer than the stretch's.
FittedTable refit(const Piecewise& table, const Stretch& stretch) {
  const auto function = [&](double x, double* value, double* slope, double* curvature) {
    for_each_channel_at(table, x, [&](Index m, const Quintic<double>& g, double t) {
      value[m] = g.value(t);
      slope[m] = g.slope(t);
      curvature[m] = 2 * g.a[2] + t * (6 * g.a[3] + t * (12 * g.a[4] + t * 20 * g.a[5]));
    });
  };
  const double step = (stretch.end - stretch.start) / stretch.rows();
  const TableInfo info{stretch.start, stretch.end, stretch.end, step, step};
  return fit_table(Zones::radial, info, table.width, function);
}

/// Covers the table with single rows that just meet the tolerance. Empty if that takes as many rows
/// as the table has.
std::vector<Stretch> longest_rows(const Piecewise& table, double tolerance) {
  const Grid& grid = table.grid;
  const double shortest = std::min(grid.fine.step, grid.right.step);
  std::vector<Stretch> rows;
  for (double x = grid.left.start; x < grid.max; x = rows.back().end) {
    if (static_cast<int>(rows.size()) >= grid.last_row) return {};
    double step = shortest;
    double error = 0;
    while (error <= tolerance && x + step < grid.max) {
      step *= 2;
      const FittedTable row = refit(table, {x, std::min(x + step, grid.max), HUGE_VAL});
      error = std::max(row.value.error, row.slope.error);
    }
    if (error > tolerance) step *= std::max(std::pow(tolerance / error, 1 / order), 0.5);
    rows.push_back({x, std::min(x + step, grid.max), step});
  }
  return rows;
}

/// Three zones, each with the shortest step of its `rows`. Rows count for more towards the lower
/// end: most neighbours are far away, and the more of them share a row, the faster the kernels run.
std::vector<Stretch> best_zones(const std::vector<Stretch>& rows, const Grid& grid) {
  const double pole = grid.left.start - (grid.max - grid.left.start) / 64;
  const auto cost = [pole](const Stretch& zone) {
    return zone.rows() / ((zone.start - pole) * (zone.end - pole));
  };
  const auto joined = [](const Stretch& a, const Stretch& b) {
    return Stretch{a.start, b.end, std::min(a.step, b.step)};
  };
  // The search is quadratic.
  const std::size_t skip = rows.size() / 1024 + 1;
  std::vector<Stretch> tails = rows;
  for (std::size_t i = rows.size() - 1; i > 0; --i) tails[i - 1] = joined(rows[i - 1], tails[i]);
  std::vector<Stretch> best{tails[0]};
  double lowest = tails[0].rows() > grid.last_row ? HUGE_VAL : cost(tails[0]);
  Stretch head = rows[0];
  for (std::size_t first = 1; first < rows.size(); head = joined(head, rows[first++])) {
    if (first % skip != 0) continue;
    Stretch middle = rows[first];
    for (std::size_t next = first + 1; next < rows.size(); middle = joined(middle, rows[next++])) {
      const double total = cost(head) + cost(middle) + cost(tails[next]);
      if (total >= lowest || head.rows() + middle.rows() + tails[next].rows() > grid.last_row)
        continue;
      lowest = total;
      best = {head, middle, tails[next]};
    }
  }
  return best;
}

Piecewise fit_zones(const Piecewise& given, const std::vector<Stretch>& stretches) {
  Piecewise table{given.grid, given.width, {}};
  const std::array<Zone*, 3> zones{&table.grid.left, &table.grid.fine, &table.grid.right};
  int rows = 0;
  for (std::size_t z = 0; z < zones.size(); ++z) {
    *zones[z] = {given.grid.max, 1, 1, rows};
    if (z >= stretches.size()) continue;
    const TableData fitted = refit(given, stretches[z]).data;
    const double step = fitted.info().fine_step;
    *zones[z] = {stretches[z].start, step, 1 / step, rows};
    rows += static_cast<int>(fitted.rows());
    table.coefficients.insert(table.coefficients.end(), fitted.coefficients().begin(),
                              fitted.coefficients().end());
  }
  table.grid.last_row = rows - 1;
  return table;
}

}  // namespace

std::vector<double> probes_of(const Grid& grid, const std::vector<double>& fractions) {
  std::vector<double> probes;
  for (const auto& [zone, end] : {std::pair{grid.left, grid.fine.start},
                                  {grid.fine, grid.right.start},
                                  {grid.right, grid.max}}) {
    for (int row = 0; zone.start + row * zone.step < end; ++row) {
      for (const double t : fractions)
        probes.push_back(std::min(zone.start + (row + t) * zone.step, end));
    }
  }
  return probes;
}

Deviation deviation(const Piecewise& given, const Piecewise& other) {
  Deviation worst;
  std::vector<ValueAndSlope<double>> wanted(given.width);
  for (const double x : probes_of(given.grid, {1e-6, 0.1, 0.2764, 0.5, 0.7236, 0.9, 1 - 1e-6})) {
    for_each_channel_at(given, x, [&](Index m, const Quintic<double>& g, double t) {
      wanted[m] = g.value_and_slope(t);
    });
    for_each_channel_at(other, x, [&](Index m, const Quintic<double>& g, double t) {
      const auto keep = [&](FitError& so_far, double difference) {
        const double error = std::isnan(difference) ? HUGE_VAL : std::abs(difference);
        if (error > so_far.error) so_far = {error, x, m};
      };
      const ValueAndSlope<double> got = g.value_and_slope(t);
      keep(worst.value, got.value - wanted[m].value);
      keep(worst.slope, got.slope - wanted[m].slope);
    });
  }
  return worst;
}

Piecewise with_coarser_steps(const Piecewise& given, double tolerance) {
  const std::vector<Stretch> rows = longest_rows(given, tolerance);
  if (rows.empty()) return given;
  std::vector<Stretch> zones = best_zones(rows, given.grid);
  while (true) {
    double count = 0;
    for (const Stretch& zone : zones) count += zone.rows();
    if (count > given.grid.last_row) return given;
    Piecewise table = fit_zones(given, zones);
    const Deviation missed = deviation(given, table);
    if (missed.largest() <= tolerance) return table;
    const double x = (missed.value.error > missed.slope.error ? missed.value : missed.slope).x;
    const auto zone = std::find_if(zones.begin(), zones.end() - 1,
                                   [x](const Stretch& stretch) { return x < stretch.end; });
    zone->step *= std::clamp(std::pow(tolerance / missed.largest(), 1 / order), 0.5, 0.97);
  }
}

}  // namespace dptab::detail
