#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace dptab::checker {

enum class Fault {
  divergent_barrier,
  divergent_wave_operation,
  lane_out_of_range,
  scratch_race,
  unwritten_scratch,
  scratch_out_of_bounds,
  global_race,
  misaligned_access,
  endless_spin,
  access_before_wait,
  missing_wait,
  early_release,
};

/// Threads of one team that did the same thing at the same place.
struct Party {
  std::int64_t team = 0;
  std::vector<int> threads;  ///< ranks, ascending
  std::string action;
  std::string file;  ///< empty for threads that have returned
  int line = 0;
};

/// A fault in a kernel, thrown by the launch that met it. It is no `dptab::Error`, so a test that
/// expects bad input to be refused cannot swallow it.
class Finding : public std::logic_error {
 public:
  Finding(const std::string& message, Fault fault, std::string kernel, std::vector<Party> parties)
      : std::logic_error(message),
        fault_(fault),
        kernel_(std::move(kernel)),
        parties_(std::move(parties)) {}

  Fault fault() const { return fault_; }
  /// The label given to `launch`.
  const std::string& kernel() const { return kernel_; }
  /// For a race, the earlier access and then the later.
  const std::vector<Party>& parties() const { return parties_; }

 private:
  Fault fault_;
  std::string kernel_;
  std::vector<Party> parties_;
};

}  // namespace dptab::checker
