// Groups atoms by type, works on each type's contiguous block, and puts the results back.

#include <dptab/blocks/routing.hpp>
#include <iostream>

template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutRight>;

int main(int argc, char** argv) {
  using dptab::Index;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  constexpr int atoms = 300;
  constexpr int types = 2;

  const Matrix<std::int32_t> type("type", atoms, 1);
  const Matrix<double> values("values", atoms, 1);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<>(space, 0, atoms), KOKKOS_LAMBDA(int atom) {
        type(atom, 0) = atom % 3 == 0 ? 0 : 1;  // O, H, H, O, ...
        values(atom, 0) = atom;
      });

  const Kokkos::View<Index*> offsets("offsets", types + 1);
  const Matrix<Index> slot("slot", atoms, 1);
  const Kokkos::View<Index*> source("source", atoms);
  const Kokkos::View<Index> unknown("atoms of an unknown type");
  const dptab::Routes<> routes{offsets, slot, source, unknown};
  const dptab::ScanWorkspace<Index> workspace(space,
                                              dptab::route_workspace_length(atoms, 1, types));
  dptab::route(space, workspace, type, routes);

  const Matrix<double> grouped("grouped", atoms, 1);
  dptab::dispatch<double>(space, routes, values, grouped);
  const auto begin = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), offsets);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<>(space, begin(1), begin(2)),
      KOKKOS_LAMBDA(int hydrogen) { grouped(hydrogen, 0) *= -1; });
  dptab::combine<double>(space, routes, grouped, {}, values);

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), values);
  const auto dropped = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), unknown);
  std::cout << begin(1) << " oxygen and " << begin(2) - begin(1)
            << " hydrogen atoms; atoms 3 and 4: " << result(3, 0) << ", " << result(4, 0) << '\n';
  return dropped() == 0 && begin(1) == 100 && result(3, 0) == 3 && result(4, 0) == -4 ? 0 : 1;
}
