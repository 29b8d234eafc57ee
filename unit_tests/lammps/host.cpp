// `lmp` for Debian's LAMMPS library, which lacks the PLUGIN package: it loads the plugin that
// DPTAB_PLUGIN names, as `plugin load` would.

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

#include "force.h"
#include "input.h"
#include "lammps/plugin.hpp"

using dptab::lammps::Plugin;
using LAMMPS_NS::LAMMPS;

namespace {

void add_style(Plugin* plugin, void* lmp) {
  auto& styles = *static_cast<LAMMPS*>(lmp)->force->pair_map;
  styles[plugin->name] = reinterpret_cast<LAMMPS_NS::Force::PairCreator>(plugin->create);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    LAMMPS lmp(argc, argv, MPI_COMM_WORLD);
    const char* path = std::getenv("DPTAB_PLUGIN");
    void* handle = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : nullptr;
    if (!handle) throw std::runtime_error(path ? dlerror() : "DPTAB_PLUGIN is not set");
    using Init = void(void* lmp, void* handle, Plugin::Register*);
    reinterpret_cast<Init*>(dlsym(handle, "lammpsplugin_init"))(&lmp, handle, add_style);
    lmp.input->file();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
