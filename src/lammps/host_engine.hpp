#pragma once

#include <functional>

#include "lammps/engine.hpp"

namespace dptab::lammps {

/// Collective. Adds (atoms, width) values of ghosts to their owners, and drops the ghosts' rows.
using SendHome = std::function<std::vector<double>(std::vector<double> values, int width)>;

/// For atoms that LAMMPS keeps on the host. `models` must outlive it.
std::unique_ptr<Engine> make_host_engine(LAMMPS_NS::LAMMPS* lmp, const Models& models,
                                         SendHome send_home);

}  // namespace dptab::lammps
