#pragma once

// The channels of an embedding network are nearly linearly dependent, so a few functions can stand
// for all of them.

#include <vector>

namespace dptab::detail {

/// Orthonormal directions in the space of channels.
struct Basis {
  int width = 0;
  std::vector<double> vectors;  ///< (size, width)

  int size() const { return static_cast<int>(vectors.size()) / width; }
  double* operator[](long k) { return &vectors[k * width]; }
  const double* operator[](long k) const { return &vectors[k * width]; }

  /// `coordinates` (size) of `channels` (width).
  void project(const double* channels, double* coordinates) const;
  void restore(const double* coordinates, double* channels) const;

  static Basis identity(int width);
};

/// The fewest leading singular vectors of `samples` (count, width), found approximately and at
/// least one, that give every entry to within `tolerance`. Their number is rounded up to a
/// `multiple`, as far as `width` allows.
Basis find_basis(const std::vector<double>& samples, int width, double tolerance, int multiple = 1);

/// Appends the longest rest that `basis` leaves of one of `rows` (count, width), until none is
/// longer than `tolerance`. Returns the rows that the new vectors came from.
std::vector<int> extend_to_hold(Basis& basis, std::vector<double> rows, double tolerance);

/// Appends any vectors that make `basis` span all channels.
void complete(Basis& basis);

}  // namespace dptab::detail
