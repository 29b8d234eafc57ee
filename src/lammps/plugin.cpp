// The file that `plugin load` takes. It uses only LAMMPS' C interface, so that any release can load
// it and be told of a mismatch, and then opens the library that has the pair style.

#include <dlfcn.h>
#include <mpi.h>

#include <cstdio>
#include <dptab/core/error.hpp>
#include <string>

#include "lammps/plugin.hpp"
#include "lmptype.h"

extern "C" {
int lammps_version(void* lmp);
int lammps_extract_setting(void* lmp, const char* name);
int lammps_config_has_mpi_support();
}

namespace dptab::lammps {
namespace {

#ifdef MPI_STUBS
constexpr int communicator_bytes = 0;
#else
constexpr int communicator_bytes = sizeof(MPI_Comm);
#endif

/// Each of these changes LAMMPS' classes, and the style could then give wrong numbers silently.
void check_host(void* lmp) {
  const int version = lammps_version(lmp);
  // A development snapshot may report one day more than its headers.
  if (version < DPTAB_LAMMPS_VERSION || version > DPTAB_LAMMPS_VERSION + DPTAB_LAMMPS_SNAPSHOT) {
    throw Error(detail::concat("it was built for LAMMPS ", DPTAB_LAMMPS_VERSION, ", but this is ",
                               version));
  }
  if (lammps_extract_setting(lmp, "tagint") != sizeof(LAMMPS_NS::tagint) ||
      lammps_extract_setting(lmp, "bigint") != sizeof(LAMMPS_NS::bigint)) {
    throw Error("it was built for a LAMMPS with other integer sizes");
  }
  if (lammps_config_has_mpi_support() != communicator_bytes) {
    throw Error("it was built for a LAMMPS with another MPI");
  }
}

Plugin::Factory* open_style() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&check_host), &self);
  std::string path = self.dli_fname;
  path.replace(path.rfind('/') + 1, std::string::npos, DPTAB_STYLE_LIBRARY);

  // A host's Kokkos may be of another version, and its symbols would take the place of ours.
  const bool host_has_kokkos = dlsym(RTLD_DEFAULT, "_ZN6Kokkos8finalizeEv") != nullptr;
  // It is never closed, since Kokkos cannot start twice.
  void* library = dlopen(path.c_str(), RTLD_NOW | (host_has_kokkos ? RTLD_DEEPBIND : 0));
  void* factory = library ? dlsym(library, "dptab_create_pair") : nullptr;
  if (!factory) throw Error(dlerror());
  return reinterpret_cast<Plugin::Factory*>(factory);
}

}  // namespace
}  // namespace dptab::lammps

extern "C" void lammpsplugin_init(void* lmp, void* handle, void* register_plugin) {
  using dptab::lammps::Plugin;
  Plugin plugin{nullptr, "pair", "dptab", "Deep Potential models", "dptab", nullptr, handle};
  try {
    dptab::lammps::check_host(lmp);
    plugin.create = dptab::lammps::open_style();
  } catch (const dptab::Error& error) {
    // As for any plugin that fails to load, LAMMPS stops only when the style is used.
    if (lammps_extract_setting(lmp, "world_rank") <= 0) {
      std::fprintf(stderr, "The dptab plugin is not loaded: %s\n", error.what());
    }
    return;
  }
  reinterpret_cast<Plugin::Register*>(register_plugin)(&plugin, lmp);
}
