// Weights each atom's neighbours with a masked softmax, and passes a gradient back through it.

#include <cmath>
#include <dptab/blocks/softmax.hpp>
#include <iostream>
#include <limits>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultHostExecutionSpace space;
  using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;

  // Large scores are safe, and an empty slot is masked with -infinity.
  double scores[] = {1000, 1000 + std::log(3.0), -std::numeric_limits<double>::infinity()};
  double slopes[] = {1, 0, 0};
  const Matrix weights(scores, 1, 3);
  const Matrix gradient(slopes, 1, 3);

  dptab::softmax<double>(space, weights, weights);
  dptab::softmax_backward<double>(space, weights, gradient, gradient);
  space.fence();

  std::cout << "weights " << scores[0] << ' ' << scores[1] << ' ' << scores[2] << '\n'
            << "slopes of the first " << slopes[0] << ' ' << slopes[1] << ' ' << slopes[2] << '\n';
  const bool right = std::abs(scores[0] - 0.25) < 1e-12 && scores[2] == 0 &&
                     std::abs(slopes[0] - 0.25 * 0.75) < 1e-12;
  return right ? 0 : 1;
}
