#pragma once

// Whether a kernel may start while the one before it in its stream drains. Results are the same
// either way; see docs/team-kernels.md.

namespace dptab {

/// True if Kokkos was built for Hopper or later, and toolkit and driver are CUDA 12.3 or later.
bool dependent_launch_supported();

/// True where supported, unless `DPTAB_DEPENDENT_LAUNCH=0` or a call below has turned it off.
bool dependent_launch_enabled();

/// Holds for the later launches of all threads, whatever the environment says. A graph that the
/// caller has captured keeps the launches that it recorded.
void enable_dependent_launch(bool enable);

}  // namespace dptab
