#include "potential/tables/nest_basis.hpp"

#include <algorithm>
#include <map>

#include "core/integer_math.hpp"
#include "table/quintic.hpp"
#include "table/reduction.hpp"

namespace dptab::potential::detail {
namespace {

constexpr int terms = TableData::coefficients_per_channel;
/// No loop gains from skipping fewer functions than this.
constexpr int multiple = 4;

/// The rows of a table whose rows hold `width` functions each.
struct Rows {
  OctaveTable& table;
  Index width;

  double* terms_of(Index row, int k) const {
    return &table.coefficients[(row * width + k) * terms];
  }
  Quintic<double> operator()(Index row, int k) const { return channel_of(terms_of(row, k), 1, 0); }
};

struct Point {
  double distance;  ///< from its table's origin
  OctaveTable* table;
  Index row;
  double offset;  ///< within the row
};

/// The weighted values and slopes of the first `count` functions, at some of `points` and the last.
std::vector<double> samples_at(const std::vector<Point>& points, Index most, int count,
                               Index width) {
  const auto all = static_cast<Index>(points.size());
  const Index stride = divide_up(all, most);
  std::map<const OctaveTable*, double> last_taken;
  std::vector<double> samples;
  for (Index i = 0; i < all; ++i) {
    const Point& point = points[i];
    // Where rows are long there are few points, but not less to learn.
    double& last = last_taken.try_emplace(point.table, -1).first->second;
    if ((all - 1 - i) % stride != 0 && point.distance <= 1.1 * last) continue;
    last = point.distance;
    const ErrorWeights weights = point.table->spans[point.row].weights;
    const Rows rows{*point.table, width};
    for (int k = 0; k < count; ++k)
      samples.push_back(weights.value * rows(point.row, k).value(point.offset));
    for (int k = 0; k < count; ++k)
      samples.push_back(weights.slope * rows(point.row, k).slope(point.offset));
  }
  return samples;
}

/// Leaves out the nearest neighbours step by step, and each time puts first the directions that the
/// rest need. Going the other way, each direction would fit too short a range, and more be needed.
Basis nested_directions(std::vector<Point> points, int count, Index width, double tolerance) {
  constexpr double step = 0.84;
  Basis all = Basis::identity(count);
  for (int needed = count; needed > multiple && !points.empty();) {
    const Basis leading{count, {all[0], all[0] + Index{needed} * count}};
    const std::vector<double> samples = samples_at(points, 2 * needed + 15, count, width);
    std::vector<double> coordinates(samples.size() / count * needed);
    for (std::size_t i = 0; i < samples.size() / count; ++i)
      leading.project(&samples[i * count], &coordinates[i * needed]);
    Basis turned{needed, {}};
    extend_to_hold(turned, coordinates, tolerance);
    needed = turned.size();
    complete(turned);
    for (int k = 0; k < turned.size(); ++k) leading.restore(turned[k], all[k]);
    for (const double last = step * points.back().distance;
         !points.empty() && points.back().distance >= last;)
      points.pop_back();
  }
  return all;
}

/// How many leading functions give a row to within `tolerance`, if not fewer than `least`.
int functions_for(const Rows& rows, Index row, int least, int count, double tolerance) {
  const auto [length, weights] = rows.table.spans[row];
  double lost = 0;
  for (; count > least; --count) {
    const Quintic<double> g = rows(row, count - 1);
    double most = 0;
    for (const double at : {0.0, length / 2, length})
      most = std::max(
          most, weights.value * std::abs(g.value(at)) + weights.slope * std::abs(g.slope(at)));
    if ((lost += most * most) > tolerance * tolerance) break;
  }
  return count;
}

/// Makes function k zero before `first_row`. It starts there with no value, slope or curvature, so
/// that forces stay smooth.
void start_at(const Rows& rows, int k, Index first_row) {
  for (Index row = 0; row < first_row; ++row) std::fill_n(rows.terms_of(row, k), terms, 0);
  if (first_row == 0 || first_row == rows.table.rows) return;
  const Quintic<double> before = rows(first_row, k);
  const double length = rows.table.spans[first_row].length;
  // Lowering all the rest by the value at the start keeps that value out of the slope.
  const Quintic<double> start = hermite(
      {0, 0, 0},
      {before.value(length) - before.a[0], before.slope(length), before.curvature(length)}, length);
  std::copy_n(start.a, terms, rows.terms_of(first_row, k));
  for (Index row = first_row + 1; row < rows.table.rows; ++row)
    rows.terms_of(row, k)[0] -= before.a[0];
}

void turn_part(DescriptorTables& tables, int basis, int part, double tolerance) {
  std::vector<OctaveTable*> members;
  std::vector<Point> points;
  for (OctaveTable& table : tables.tables) {
    if (table.basis != basis || table.part != part) continue;
    members.push_back(&table);
    double distance = 0;
    for (Index row = 0; row < table.rows && table.spans[row].weights.value > 0; ++row) {
      const double length = table.spans[row].length;
      for (const double offset : {0.0, length / 3, 2 * length / 3, length})
        points.push_back({distance + offset, &table, row, offset});
      distance += length;
    }
  }
  std::stable_sort(points.begin(), points.end(),
                   [](const Point& a, const Point& b) { return a.distance < b.distance; });
  const int first = tables.first_function[part];
  const int count = tables.first_function[part + 1] - first;
  if (count == 0) return;
  const Basis directions = nested_directions(std::move(points), count, tables.width, tolerance);

  Basis& functions = tables.functions[basis];
  const Basis before{functions.width,
                     {functions[first], functions[first] + Index{count} * functions.width}};
  Basis padded{tables.width, std::vector<double>(Index{count} * tables.width)};
  for (int k = 0; k < count; ++k) {
    before.restore(directions[k], functions[first + k]);
    std::copy_n(directions[k], count, padded[k]);
  }
  for (OctaveTable* table : members)
    table->coefficients = project_table(table->coefficients, padded, tables.width);
}

/// Makes each function zero up to the row that needs it.
void cut_functions(const Rows& rows, int count, double tolerance) {
  int started = 0;
  for (Index row = 0; row < rows.table.rows; ++row) {
    const int needed =
        std::min(round_up(functions_for(rows, row, started, count, tolerance), multiple), count);
    for (; started < needed; ++started) start_at(rows, started, row);
    rows.table.row_functions.push_back(static_cast<std::uint16_t>(needed));
  }
  for (; started < count; ++started) start_at(rows, started, rows.table.rows);
}

}  // namespace

DescriptorTables with_nested_basis(DescriptorTables tables, double tolerance) {
  const std::vector<int>& first = tables.first_function;
  for (int basis = 0; basis < static_cast<int>(tables.functions.size()); ++basis) {
    // The losses of many steps add up, and only some points are looked at.
    for (int part = 0; part + 1 < static_cast<int>(first.size()); ++part)
      turn_part(tables, basis, part, tolerance / 5);
  }
  for (OctaveTable& table : tables.tables)
    cut_functions({table, tables.width}, first[table.part + 1] - first[table.part], tolerance);
  return tables;
}

}  // namespace dptab::potential::detail
