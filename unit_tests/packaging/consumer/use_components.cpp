#include <dptab/checker/space.hpp>
#include <dptab/io/descriptor_case.hpp>
#include <iostream>

struct CountThreads {
  template <class Team>
  void operator()(const Team& /*team*/) const {
    ++*count;
  }
  int* count;
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const dptab::TableData table = dptab::io::read_table(dptab::io::File(argv[1]).group("n1"));
  int threads = 0;
  dptab::launch(dptab::checker::Space<32>(), "count", {2, 32, 0}, CountThreads{&threads});
  std::cout << "width " << table.width() << ", " << threads << " threads\n";
  return table.width() == 8 && threads == 64 ? 0 : 1;
}
