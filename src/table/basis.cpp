#include "table/basis.hpp"

#include <algorithm>
#include <cmath>

#include "core/host_loop.hpp"

namespace dptab::detail {
namespace {

using Vector = std::vector<double>;

double dot(const double* a, const double* b, int count) {
  double sum = 0;
  DPTAB_SIMD_SUM(sum)
  for (int i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

void subtract(double* from, double factor, const double* values, int count) {
  for (int i = 0; i < count; ++i) from[i] -= factor * values[i];
}

/// Appends what is new in `vector`, if that part is longer than `shortest`.
void extend(Basis& basis, Vector vector, double shortest) {
  const int width = basis.width;
  // The second pass removes what rounding left of the first.
  for (int pass = 0; pass < 2; ++pass) {
    for (int k = 0; k < basis.size(); ++k) {
      const double* known = basis[k];
      subtract(vector.data(), dot(vector.data(), known, width), known, width);
    }
  }
  const double length = std::sqrt(dot(vector.data(), vector.data(), width));
  if (length > shortest) {
    for (const double value : vector) basis.vectors.push_back(value / length);
  }
}

/// Takes the part along `direction` out of each of `rows`.
void deflate(Vector& rows, const double* direction, int width) {
  for (std::size_t first = 0; first < rows.size(); first += width) {
    subtract(&rows[first], dot(&rows[first], direction, width), direction, width);
  }
}

/// Appends any direction that is new.
void extend_anyhow(Basis& basis) {
  const int before = basis.size();
  for (int axis = 0; basis.size() == before; ++axis) {
    Vector unit(basis.width);
    unit[axis] = 1;
    extend(basis, unit, 0.5 / std::sqrt(basis.width));
  }
}

int index_of_longest(const Vector& rows, int width) {
  std::size_t best = 0;
  double longest = -1;
  for (std::size_t first = 0; first < rows.size(); first += width) {
    const double length = dot(&rows[first], &rows[first], width);
    if (length > longest) best = first;
    longest = std::max(longest, length);
  }
  return static_cast<int>(best / width);
}

Vector row_of(const Vector& rows, std::ptrdiff_t index, int width) {
  return {rows.begin() + index * width, rows.begin() + (index + 1) * width};
}

double largest_entry(const Vector& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

void Basis::project(const double* channels, double* coordinates) const {
  for (int k = 0; k < size(); ++k) {
    coordinates[k] = dot(channels, (*this)[k], width);
  }
}

void Basis::restore(const double* coordinates, double* channels) const {
  std::fill_n(channels, width, 0);
  for (int k = 0; k < size(); ++k) {
    subtract(channels, -coordinates[k], (*this)[k], width);
  }
}

Basis Basis::identity(int width) {
  Basis basis{width, Vector(static_cast<std::size_t>(width) * width)};
  for (int k = 0; k < width; ++k) basis[k][k] = 1;
  return basis;
}

Basis find_basis(const std::vector<double>& samples, int width, double tolerance, int multiple) {
  Basis basis{width, {}};
  Vector residual = samples;
  while (basis.size() < width) {
    const double error = largest_entry(residual);
    if (basis.size() > 0 && basis.size() % multiple == 0 && error <= tolerance) break;
    // Power iteration on what is left. Deflating the samples keeps the small singular values, which
    // their Gram matrix would lose.
    Vector direction =
        error > 0 ? row_of(residual, index_of_longest(residual, width), width) : Vector(width);
    for (int step = 0; step < 4 && error > 0; ++step) {
      const double length = std::sqrt(dot(direction.data(), direction.data(), width));
      Vector next(width);
      for (std::size_t first = 0; first < residual.size(); first += width) {
        const double weight = dot(&residual[first], direction.data(), width) / length;
        subtract(next.data(), -weight / error / error, &residual[first], width);
      }
      direction = next;
    }
    // Samples of lower rank leave only rounding, and then any new direction will do.
    const double shortest = 1e-6 * std::sqrt(dot(direction.data(), direction.data(), width));
    const int before = basis.size();
    extend(basis, direction, shortest);
    if (basis.size() == before) extend_anyhow(basis);
    deflate(residual, basis[before], width);
  }
  return basis;
}

std::vector<int> extend_to_hold(Basis& basis, std::vector<double> rows, double tolerance) {
  const int width = basis.width;
  const double shortest = std::max(tolerance, 1e-14 * largest_entry(rows));
  for (int k = 0; k < basis.size(); ++k) deflate(rows, basis[k], width);
  std::vector<int> pivots;
  while (basis.size() < width) {
    const int pivot = index_of_longest(rows, width);
    const Vector rest = row_of(rows, pivot, width);
    const int before = basis.size();
    if (dot(rest.data(), rest.data(), width) > shortest * shortest) extend(basis, rest, shortest);
    if (basis.size() == before) break;
    pivots.push_back(pivot);
    deflate(rows, basis[before], width);
  }
  return pivots;
}

void complete(Basis& basis) {
  while (basis.size() < basis.width) extend_anyhow(basis);
}

}  // namespace dptab::detail
