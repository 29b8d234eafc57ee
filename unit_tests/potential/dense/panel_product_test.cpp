// A CPU's products with weights in panels, against three plain loops.

#include "potential/dense/panel_product.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/host_vector.hpp"

namespace dptab::potential::detail {
namespace {

bool is_idle(const IdleColumns& idle, int column) {
  for (int i = 0; i < idle.count; ++i) {
    if (idle.begin[i] <= column && column < idle.end[i]) return true;
  }
  return false;
}

/// Small integers have exact sums, in any order and precision.
template <class Real>
void expect_random_product(std::mt19937& random, int bytes) {
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  const auto matrix = [&](int rows, int columns) {
    std::vector<double> values(std::size_t{1} * rows * columns);
    for (double& value : values) value = up_to(17) - 9;
    return values;
  };
  const auto some_of = [&](int columns) {
    IdleColumns idle;
    for (int from = up_to(columns) - 1, to = 0; from < columns; from = to + up_to(9) - 1) {
      to = from + up_to(columns - from);
      idle.add(from, to);
    }
    return idle;
  };
  const int rows = up_to(20);
  const int depth = up_to(40);
  const int columns = up_to(130);
  const bool add = up_to(2) == 1;
  const IdleColumns zero_in_a = some_of(depth);
  const IdleColumns unread_in_c = some_of(columns);
  const std::vector<double> left = matrix(rows, depth);
  const std::vector<double> right = matrix(depth, columns);
  const std::vector<double> before = matrix(rows, columns);

  const std::vector<Real> a(left.begin(), left.end());
  const std::vector<Real> b = in_panels<Real>(right, depth, bytes);
  std::vector<Real> c(before.begin(), before.end());
  multiply_by_panels<Real>({a.data(), b.data(), c.data(), rows, depth, columns, add}, bytes,
                           zero_in_a, unread_in_c);
  for (int i = 0; i < rows * columns; ++i) {
    if (is_idle(unread_in_c, i % columns)) continue;
    double sum = add ? before[i] : 0;
    for (int k = 0; k < depth; ++k) {
      if (!is_idle(zero_in_a, k))
        sum += left[i / columns * depth + k] * right[k * columns + i % columns];
    }
    ASSERT_EQ(c[i], sum) << rows << " x " << depth << " x " << columns << ", " << bytes << " bytes";
  }
}

TEST(PanelProduct, of_any_shape_and_vector_width_skips_only_what_is_idle) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  for (int bytes = 16; bytes <= dptab::detail::widest_vector_bytes(); bytes *= 2) {
    for (int i = 0; i < 100; ++i) {
      expect_random_product<float>(random, bytes);
      expect_random_product<double>(random, bytes);
    }
  }
}

}  // namespace
}  // namespace dptab::potential::detail
