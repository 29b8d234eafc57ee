#pragma once

// What the evaluator and the calculator share.

#include <array>
#include <cstdint>
#include <dptab/core/error.hpp>
#include <string>
#include <vector>

namespace dptab::potential {

/// The type of an atom that is neither a centre nor a neighbour.
inline constexpr std::int32_t no_type = -1;

/// The most slots that an atom's neighbours may fill, however many more its model has.
inline constexpr int max_neighbours = 2048;

/// Values that the caller owns.
template <class T>
struct Span {
  Span() = default;
  Span(const T* first, std::size_t count) : data(first), size(count) {}
  Span(const std::vector<T>& values)  // NOLINT(google-explicit-constructor)
      : data(values.data()), size(values.size()) {}

  const T* data = nullptr;
  std::size_t size = 0;
};

/// For each of several models, its own type for each of the caller's: an index of its `type_map`,
/// `no_type` to leave such atoms out, or `unknown_type` to refuse them.
using MemberTypes = std::vector<std::vector<std::int32_t>>;
inline constexpr std::int32_t unknown_type = -2;

/// The default is an open system.
struct Cell {
  std::array<double, 9> vectors{};  ///< rows are lattice vectors; only periodic ones are read
  std::array<bool, 3> periodic{};
};

/// How atoms divide into frames: those of each frame follow those of the frame before.
struct Frames {
  /// (frames + 1), from 0: frame f has the atoms from `first_atom[f]` up to `first_atom[f + 1]`.
  Span<std::int64_t> first_atom{};
  Span<Cell> cells{};  ///< (frames), one for all frames, or none for open systems

  std::int64_t count() const {
    return first_atom.size == 0 ? 0 : static_cast<std::int64_t>(first_atom.size) - 1;
  }
};

/// What happened since the last check, short of an error.
struct Status {
  /// Atoms that had more neighbours than `sel` and lost the farthest, by the model's `truncation`.
  /// Energy is then not conserved, so front ends should warn.
  std::int64_t truncated_atoms = 0;
  /// Atoms that were evaluated exactly because a neighbour was closer than the tables reach.
  std::int64_t close_atoms = 0;
  /// Atoms with a neighbour closer than the model's `min_nbor_dist`, the closest pair in training.
  std::int64_t closer_than_training = 0;
  /// Atoms with an input beyond the stored tables of a compressed model, which then go on linearly.
  std::int64_t beyond_stored_tables = 0;
};

/// An error that concerns particular atoms, for a front end that numbers them in its own way.
class AtomError : public Error {
 public:
  AtomError(const std::string& message, std::string fault, std::int64_t first, std::int64_t second)
      : Error(message), cause(std::move(fault)), atom(first), other(second) {}

  std::string cause;  ///< continues "atom 3" or "atoms 3 and 5", such as "are at the same place"
  std::int64_t atom;
  std::int64_t other;  ///< or -1
};

/// Why one frame of many has no results.
struct FrameError {
  std::int64_t frame = 0;
  /// What evaluating the frame alone would throw; it does not name the frame.
  std::string message;
  /// As in an `AtomError`, with the atoms counted within the frame. For a fault of the cell or of
  /// fparam, `cause` is empty and `atom` is -1.
  std::string cause{};
  std::int64_t atom = -1;
  std::int64_t other = -1;
};

struct BatchStatus {
  std::vector<Status> frames;
  std::vector<FrameError> errors;  ///< one for each bad frame, in order
};

}  // namespace dptab::potential
