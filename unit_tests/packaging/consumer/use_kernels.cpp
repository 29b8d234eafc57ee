#include <dptab/descriptor/se_r.hpp>
#include <dptab/version.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  // G(x) = 1 + 2x on one row.
  const dptab::TableData line(dptab::Zones::radial, {0, 1, 1, 1, 1}, 1, {1, 2, 0, 0, 0, 0});
  const dptab::Table<double> table(space, line);
  const Kokkos::View<double**, Kokkos::LayoutRight> em("em", 1, 1);
  const Kokkos::View<double***, Kokkos::LayoutRight> out("out", 1, 1, 1);
  Kokkos::deep_copy(em, 0.25);
  dptab::se_r_forward(space, table, em, out);
  space.fence();
  const double value = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out)(0, 0, 0);
  std::cout << "dptab " << dptab::version << " gives " << value << '\n';
  return value == 1.5 ? 0 : 1;
}
