// Turns neighbour counts into the offsets of a compressed list, and scans with another operator.

#include <dptab/blocks/custom_scan.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace space;
  constexpr int atoms = 100000;

  const Kokkos::View<int*> counts("counts", atoms);
  const auto host = Kokkos::create_mirror_view(counts);
  for (int i = 0; i < atoms; ++i) host(i) = 40 + i % 5;
  Kokkos::deep_copy(space, counts, host);

  // One workspace serves every later call, so a time-step loop allocates nothing.
  const dptab::ScanWorkspace<int> workspace(space, atoms);
  const Kokkos::View<int*> offsets("offsets", atoms + 1);
  const auto starts = Kokkos::subview(offsets, std::pair(0, atoms));
  dptab::exclusive_sum(space, workspace, counts, starts, Kokkos::subview(offsets, atoms));

  // Any associative operator will do. This scan works in place.
  dptab::inclusive_scan(space, workspace, counts, counts, dptab::Max{}, 0);

  const auto all_offsets = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), offsets);
  Kokkos::deep_copy(host, counts);
  std::cout << all_offsets(atoms) << " pairs, at most " << host(atoms - 1) << " for one atom\n";
  return all_offsets(atoms) == 42 * atoms && host(atoms - 1) == 44 ? 0 : 1;
}
