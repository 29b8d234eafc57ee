#pragma once

// The scans that ours is compared with. Each runs on the default instance of the chosen space.

#include <cstdint>
#include <functional>

#include "frame.hpp"

namespace dptab::benchmark {

/// Float sums are inclusive and integer sums exclusive. The result runs one scan.
using PeerScan = std::function<void()>;

/// CUB's `DeviceScan` on an NVIDIA GPU, the standard library's scan on a CPU, and otherwise empty.
template <class T>
PeerScan best_known_scan(const Settings& settings, const T* x, T* out, std::int64_t length);

PeerScan kokkos_scan(const Settings& settings, const float* x, float* out, std::int64_t length);

}  // namespace dptab::benchmark
