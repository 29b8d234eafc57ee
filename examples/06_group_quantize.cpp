// Quantizes to FP8 in groups of 128 columns with packed power-of-two scales, and reads them back.

#include <algorithm>
#include <cmath>
#include <dptab/blocks/quantize.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  constexpr int rows = 6;
  constexpr int groups = 5;
  constexpr int width = groups * 128;

  const Kokkos::View<float**, Kokkos::LayoutRight> x("x", rows, width);
  const auto values = Kokkos::create_mirror_view(x);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < width; ++column) {
      values(row, column) = static_cast<float>(std::exp(0.03 * column - row));
    }
  }
  Kokkos::deep_copy(space, x, values);

  const Kokkos::View<dptab::Float8**, Kokkos::LayoutRight> q("q", rows, width);
  const Kokkos::View<std::int32_t*> packed("scales", dptab::packed_scale_words(rows, groups));
  dptab::group_quantize<float>(space, x, {q, {}, packed});

  const auto codes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), q);
  const auto words = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), packed);
  constexpr int padded_rows = (rows + 3) / 4 * 4;
  float worst = 0;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < width; ++column) {
      const int group = column / 128;
      const int exponent = words(group / 4 * padded_rows + row) >> (8 * (group % 4)) & 0xff;
      const float restored = std::ldexp(dptab::widen(codes(row, column)), exponent - 127);
      worst = std::max(worst, std::abs(restored / values(row, column) - 1));
    }
  }
  std::cout << "largest relative error over eight decades: " << worst << '\n';
  return worst <= 1.0F / 16 ? 0 : 1;
}
