#pragma once

// LAMMPS of 22 Jul 2025 does not install this header. The others only refer to its type.

namespace LAMMPS_NS {
class json;
}
