// Preloaded into a LAMMPS, to make it look like another to the plugin.

#include <cstdlib>

#ifdef DPTAB_OTHER_VERSION

extern "C" int lammps_version(void*) { return 20990101; }

#else

// A Kokkos that claims to be running. dptab would crash if it believed that of its own.
namespace Kokkos {
bool is_initialized() { return true; }
void finalize() { std::abort(); }
}  // namespace Kokkos

#endif
