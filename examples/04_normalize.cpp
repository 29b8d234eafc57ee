// Adds a residual, normalizes and quantizes to int8 in one pass over bfloat16 rows.

#include <cmath>
#include <dptab/blocks/norm.hpp>
#include <iostream>

template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutRight>;

int main(int argc, char** argv) {
  using dptab::BFloat16;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  constexpr int rows = 64;
  constexpr int width = 1000;

  const Matrix<BFloat16> x("x", rows, width);
  const Matrix<BFloat16> stream("residual stream", rows, width);
  const Kokkos::View<BFloat16*> gamma("gamma", width);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<>(space, 0, width), KOKKOS_LAMBDA(int column) {
        gamma(column) = dptab::narrow<BFloat16>(1);
        for (int row = 0; row < rows; ++row) {
          x(row, column) = dptab::narrow<BFloat16>(static_cast<float>((row + column) % 17 - 8));
          stream(row, column) = dptab::narrow<BFloat16>(0.5F);
        }
      });

  const Matrix<std::int8_t> q("q", rows, width);  // dptab::Float8 here would select FP8
  const Kokkos::View<float*> scale("scale", rows);
  dptab::NormInputs<BFloat16> inputs{x, gamma};
  dptab::NormOutputs<BFloat16> outputs;
  inputs.residual = stream;
  outputs.residual_out = stream;  // updated in place
  outputs.q = q;
  outputs.scale = scale;
  dptab::rms_norm(space, inputs, outputs);

  const auto codes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), q);
  const auto scales = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), scale);
  double squares = 0;
  for (int column = 0; column < width; ++column) {
    squares += std::pow(static_cast<float>(codes(0, column)) * scales(0), 2);
  }
  const double rms = std::sqrt(squares / width);
  std::cout << "root mean square of the first dequantized row: " << rms << '\n';
  return std::abs(rms - 1) < 0.01 ? 0 : 1;
}
