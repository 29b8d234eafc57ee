#pragma once

// Many frames in host arrays, and their results; see docs/potential.md.

#include <dptab/potential/types.hpp>
#include <vector>

namespace dptab::potential {

struct Batch {
  Span<std::int64_t> first_atom{};  ///< (frames + 1), as in `Frames`
  Span<std::int32_t> types{};       ///< (atoms)
  Span<double> positions{};         ///< (atoms, 3)
  Span<Cell> cells{};               ///< (frames), one for all frames, or none for open systems
  Span<double> fparam{};  ///< (frames, count), one row for all frames, or none for the default
  Span<double> aparam{};  ///< (atoms, count)
  bool atom_virial = false;

  std::int64_t frames() const { return Frames{first_atom}.count(); }
};

/// `Outputs` in evaluator.hpp defines each. Every value of a frame in `errors` is NaN.
struct BatchResults {
  std::vector<double> energy;       ///< (frames)
  std::vector<double> virial;       ///< (frames, 9)
  std::vector<double> forces;       ///< (atoms, 3)
  std::vector<double> atom_energy;  ///< (atoms)
  std::vector<double> atom_virial;  ///< (atoms, 9), or empty unless requested
  /// (frames, 3) for a dipole and (frames, 9) for a polarizability; empty for an energy.
  std::vector<double> tensor;
  std::vector<double> atom_tensor;  ///< (atoms, 3 or 9), likewise
  std::vector<Status> status;       ///< (frames)
  std::vector<FrameError> errors;   ///< one for each bad frame, in order
};

/// What the fitting nets get from the descriptors, in the model's own channels.
struct BatchDescriptors {
  int columns = 0;
  std::vector<double> values;  ///< (atoms, columns); zeros for `no_type`, NaN in a bad frame
  std::vector<FrameError> errors;
};

}  // namespace dptab::potential
