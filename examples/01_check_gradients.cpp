// Reads an se_a case from HDF5, runs grad on the default execution space, and checks the gradient
// against the stored one and against central differences of the forward pass.
//
//   build/bin/01_check_gradients data/se_a.h5 n8

#include <algorithm>
#include <cmath>
#include <dptab/descriptor/se_a.hpp>
#include <dptab/io/descriptor_case.hpp>
#include <iostream>
#include <numeric>

namespace {

using Values = std::vector<double>;
// dptab's arrays are row-major on every space.
using Array2 = Kokkos::View<double**, Kokkos::LayoutRight>;
using Array3 = Kokkos::View<double***, Kokkos::LayoutRight>;

template <class View>
void upload(const View& view, const Values& values) {
  if (values.size() != view.size()) throw dptab::Error(view.label() + " has the wrong size");
  const auto mirror = Kokkos::create_mirror_view(view);
  std::copy(values.begin(), values.end(), mirror.data());
  Kokkos::deep_copy(view, mirror);
}

template <class View>
Values download(const View& view) {
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return Values(mirror.data(), mirror.data() + mirror.size());
}

bool agree(const char* what, const Values& computed, const Values& expected, double tolerance) {
  bool close = computed.size() == expected.size();
  double worst = 0;
  for (std::size_t i = 0; i < std::min(computed.size(), expected.size()); ++i) {
    const double error = std::abs(computed[i] - expected[i]) / (1 + std::abs(expected[i]));
    close = close && error <= tolerance;
    worst = std::max(worst, error);
  }
  std::cout << what << ": error " << worst << (close ? ", ok\n" : ", WRONG\n");
  return close;
}

bool check_gradients(const dptab::io::Group& group) {
  const Kokkos::DefaultExecutionSpace space;
  const dptab::Table<double> table(space, dptab::io::read_table(group));

  const auto stored_em = group.read("em");
  const auto extents = dptab::io::ref<3>(stored_em);
  const auto nloc = extents.extent(0);
  const auto nnei = extents.extent(1);
  const auto basis = extents.extent(2);
  const Array2 em_x("em_x", nloc, nnei);
  const Array3 em("em", nloc, nnei, basis);
  const Array3 dy("dy", nloc, basis, table.width());
  const Values x = group.read("em_x").values;
  const Values weights = group.read("dy").values;
  upload(em_x, x);
  upload(em, stored_em.values);
  upload(dy, weights);

  const Array2 dy_dem_x("dy_dem_x", nloc, nnei);
  const Array3 dy_dem("dy_dem", nloc, nnei, basis);
  dptab::se_a_grad(space, table, {em_x, em}, dy, {dy_dem_x, dy_dem});
  space.fence();

  // grad differentiates sum(dy * out), so that is what to difference.
  const Array3 out("out", nloc, basis, table.width());
  const auto weighted_sum = [&](std::size_t slot, double shift) {
    Values moved = x;
    moved[slot] += shift;
    upload(em_x, moved);
    dptab::se_a_forward(space, table, {em_x, em}, out);
    space.fence();
    return std::inner_product(weights.begin(), weights.end(), download(out).begin(), 0.0);
  };
  constexpr double step = 1e-5;
  Values differences(x.size());
  for (std::size_t slot = 0; slot < x.size(); ++slot) {
    differences[slot] = (weighted_sum(slot, step) - weighted_sum(slot, -step)) / (2 * step);
  }

  const Values gradient = download(dy_dem_x);
  bool ok = agree("dy_dem against the file", download(dy_dem), group.read("dy_dem").values, 1e-12);
  ok &= agree("dy_dem_x against the file", gradient, group.read("dy_dem_x").values, 1e-12);
  ok &= agree("dy_dem_x against central differences", gradient, differences, 1e-7);
  return ok;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 3) {
    std::cerr << "usage: " << argv[0] << " FILE GROUP   (se_a, not sorted, without two_embed)\n";
    return 2;
  }
  try {
    return check_gradients(dptab::io::File(argv[1]).group(argv[2])) ? 0 : 1;
  } catch (const dptab::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
