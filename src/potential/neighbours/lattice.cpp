#include "potential/neighbours/lattice.hpp"

#include <algorithm>
#include <cmath>

namespace dptab::potential::detail {
namespace {

using Vector = std::array<double, 3>;
using dptab::detail::fail;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// The part of `v` at right angles to `normal`.
Vector across(const Vector& v, const Vector& normal) {
  const double length = dot(normal, normal);
  const double along = length > 0 ? dot(v, normal) / length : 0;
  return {v[0] - along * normal[0], v[1] - along * normal[1], v[2] - along * normal[2]};
}

using Basis = std::array<Vector, 3>;

/// Shortens each periodic vector by whole multiples of the shorter ones, until none gains. A vector
/// of which only rounding is left becomes zero.
Basis reduced(Basis vectors, const Cell& cell) {
  std::array<int, 3> order{};
  int periodic = 0;
  Vector rounding{};
  for (int a = 0; a < 3; ++a) {
    if (cell.periodic[a]) order[periodic++] = a;
    rounding[a] = 1e-13 * std::sqrt(dot(vectors[a], vectors[a]));
  }
  const auto squared = [&](int a) { return dot(vectors[a], vectors[a]); };
  // Subtracts the multiple of vector b that takes vector a nearest to 0 along `direction`.
  const auto shorten = [&](int a, int b, const Vector& direction) {
    const double ratio = dot(vectors[a], direction) / dot(vectors[b], direction);
    if (!(std::abs(ratio) > 0.51 && std::isfinite(ratio))) return false;
    const double times = std::round(ratio);
    for (int i = 0; i < 3; ++i) vectors[a][i] = std::fma(-times, vectors[b][i], vectors[a][i]);
    rounding[a] += std::abs(times) * rounding[b];
    if (squared(a) <= rounding[a] * rounding[a]) vectors[a] = {};
    return true;
  };
  constexpr int most_rounds = 200;
  for (int round = 0; round < most_rounds && periodic > 1; ++round) {
    for (const int i : {0, 1, 0}) {
      if (i + 1 < periodic && squared(order[i + 1]) < squared(order[i]))
        std::swap(order[i], order[i + 1]);
    }
    const Vector& shortest = vectors[order[0]];
    if (shorten(order[1], order[0], shortest)) continue;
    if (periodic < 3) break;
    const bool changed = shorten(order[2], order[1], across(vectors[order[1]], shortest));
    if (!shorten(order[2], order[0], shortest) && !changed) break;
  }
  return vectors;
}

/// The part of vector `a` at right angles to the other two.
Vector height_of(const Basis& vectors, int a) {
  const Vector& first = vectors[(a + 1) % 3];
  return across(across(vectors[a], first), across(vectors[(a + 2) % 3], first));
}

/// About how many images each atom needs; infinite for a singular cell.
double images_in(const Basis& vectors, const Cell& cell, double radius) {
  double images = 1;
  for (int a = 0; a < 3; ++a) {
    const Vector height = height_of(vectors, a);
    if (cell.periodic[a]) images *= 2 * radius / std::sqrt(dot(height, height)) + 1;
  }
  return images;
}

Basis periodic_vectors(const Cell& cell) {
  Basis vectors{};
  for (int i = 0; i < 9; ++i) {
    if (cell.periodic[i / 3]) vectors[i / 3][i % 3] = cell.vectors[i];
  }
  return vectors;
}

constexpr double max_images = 1 << 20;

}  // namespace

double sites_per_atom(const Cell& cell, double radius) {
  const double images = images_in(reduced(periodic_vectors(cell), cell), cell, radius);
  return images <= max_images ? images : 1;
}

Lattice make_lattice(const Cell& cell, double radius) {
  const char* name = "cell";
  Basis vectors = periodic_vectors(cell);
  for (int i = 0; i < 9; ++i) {
    if (!(std::abs(vectors[i / 3][i % 3]) < 1e100))
      fail(name, "lattice vector ", i / 3, " holds ", cell.vectors[i]);
  }

  // The caller's own vectors place the images with the least rounding, so an ordinary cell stays.
  const Basis shorter = reduced(vectors, cell);
  if (shorter != vectors) {
    const double fewest = images_in(shorter, cell, radius);
    if (std::isinf(fewest) || !(images_in(vectors, cell, radius) <= 2 * fewest)) vectors = shorter;
  }

  Lattice lattice{};
  double images = 1;
  for (int a = 0; a < 3; ++a) {
    if (!cell.periodic[a]) continue;
    const Vector height = height_of(vectors, a);
    const double squared = dot(height, height);
    if (!(squared > 1e-20 * dot(vectors[a], vectors[a]))) {
      fail(name, "it is singular: lattice vector ", a, " is zero or a combination of the others");
    }
    for (int i = 0; i < 3; ++i) {
      lattice.vectors[3 * a + i] = vectors[a][i];
      lattice.reciprocal[3 * a + i] = height[i] / squared;
    }
    // A little more, so that rounding loses no image at the very edge.
    lattice.reach[a] = radius / std::sqrt(squared) + 1e-6;
    images *= 2 * lattice.reach[a] + 2;
  }
  if (!(images <= max_images)) {
    fail(name, "it is too thin for a cutoff of ", radius, " Å: each atom would need more than ",
         max_images, " periodic images");
  }
  return lattice;
}

}  // namespace dptab::potential::detail
