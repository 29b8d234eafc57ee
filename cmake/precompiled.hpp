#pragma once

// What DptabPrecompile.cmake precompiles. Not every target uses Kokkos.

#if __has_include(<Kokkos_Core.hpp>)
#include <Kokkos_Core.hpp>
#endif

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <vector>
