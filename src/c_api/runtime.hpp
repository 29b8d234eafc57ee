#pragma once

// Starts Kokkos for a host program that knows nothing of it.

namespace dptab::runtime {

/// Does nothing if this Kokkos is running already; otherwise it is finalised at exit,
/// provided that the main thread has called either function. The process
/// takes GPU `node_rank` modulo the number of GPUs; -1, and 0 `threads`, leave the choice to
/// Kokkos. Throws `Error` where Kokkos would abort.
void start(int node_rank = -1, int threads = 0);

/// False before the start and after the end, when memory of Kokkos can no longer be freed.
bool running();

}  // namespace dptab::runtime
