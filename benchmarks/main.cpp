#include <dptab/core/dependent_launch.hpp>
#include <dptab/core/kokkos_compat.hpp>
#include <iostream>

#include "options.hpp"

int main(int argc, char** argv) {
  namespace benchmark = dptab::benchmark;
  constexpr bool has_gpu =
      !std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;
  try {
    benchmark::Settings settings;
    if (const auto code = benchmark::parse_options(argc, argv, has_gpu, settings)) return *code;
    // Where Kokkos has no Serial space, OpenMP stands in for it with one thread.
    setenv("KOKKOS_NUM_THREADS", "1", 1);  // NOLINT(concurrency-mt-unsafe)
    int no_options = 1;
    const Kokkos::ScopeGuard kokkos(no_options, argv);
    if (settings.no_dependent_launch) dptab::enable_dependent_launch(false);
    benchmark::Frame frame(settings);
    benchmark::run_descriptors(frame);
    benchmark::run_blocks(frame);
    benchmark::run_chains(frame);
    benchmark::run_model(frame);
    benchmark::run_named_models(frame);
    benchmark::run_batches(frame);
  } catch (const std::exception& error) {
    std::cerr << "dptab_benchmark: " << error.what() << '\n';
    return 1;
  }
}
