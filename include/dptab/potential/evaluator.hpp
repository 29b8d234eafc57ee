#pragma once

// Energies, forces and virials on the caller's arrays and execution space instance; see
// docs/potential.md.

#include <dptab/core/array_ref.hpp>
#include <dptab/potential/potential.hpp>
#include <dptab/potential/types.hpp>
#include <memory>
#include <vector>

namespace dptab::potential {

/// A full list for the first atoms, the centres; the atoms after them are ghosts. It may be
/// unsorted and reach beyond the cutoff. Give either `padded`, or `offsets` and `indices`.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct NeighbourList {
  /// (centres, capacity), with any strides. Without `counts`, negative entries are padding.
  ArrayRef<const std::int32_t, 2, MemorySpace> padded{};
  ArrayRef<const std::int32_t, 1, MemorySpace> counts{};  ///< (centres), optional

  ArrayRef<const Index, 1, MemorySpace> offsets{};  ///< (centres + 1)
  ArrayRef<const std::int32_t, 1, MemorySpace> indices{};

  /// The bits of an entry that hold the atom's number.
  std::int32_t index_mask = -1;
};

template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct Inputs {
  ArrayRef<const double, 2, MemorySpace> positions{};  ///< (atoms, 3)
  ArrayRef<const double, 1, MemorySpace> fparam{};     ///< optional if the model has a default
  ArrayRef<const double, 2, MemorySpace> aparam{};     ///< (centres, count)
};

/// Each is optional, and fully written if given. Ghosts get their own share of force and virial.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct Outputs {
  ArrayRef<double, 0, MemorySpace> energy{};
  ArrayRef<double, 2, MemorySpace> forces{};  ///< (atoms, 3)
  /// (3, 3): [a, b] is the sum over pairs of -dE/dd[a] * d[b]; stress is -virial / volume.
  ArrayRef<double, 2, MemorySpace> virial{};
  ArrayRef<double, 1, MemorySpace> atom_energy{};  ///< (centres)
  /// (atoms, 9): each pair's term goes to the neighbour, as in DeePMD-kit.
  ArrayRef<double, 2, MemorySpace> atom_virial{};

  /// A dipole or polarizability model has these two, and none of those above.
  ArrayRef<double, 1, MemorySpace> tensor{};       ///< (3 or 9): the sum over the centres
  ArrayRef<double, 2, MemorySpace> atom_tensor{};  ///< (centres, 3 or 9)
};

template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct BatchInputs {
  ArrayRef<const double, 2, MemorySpace> positions{};  ///< (atoms, 3)
  /// (frames, count), or (1, count) for all frames; optional if the model has a default.
  ArrayRef<const double, 2, MemorySpace> fparam{};
  ArrayRef<const double, 2, MemorySpace> aparam{};  ///< (atoms, count)
};

/// As `Outputs`, with the sums for each frame.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct BatchOutputs {
  ArrayRef<double, 1, MemorySpace> energy{};       ///< (frames)
  ArrayRef<double, 2, MemorySpace> forces{};       ///< (atoms, 3)
  ArrayRef<double, 2, MemorySpace> virial{};       ///< (frames, 9)
  ArrayRef<double, 1, MemorySpace> atom_energy{};  ///< (atoms)
  ArrayRef<double, 2, MemorySpace> atom_virial{};  ///< (atoms, 9)
  /// (atoms, `descriptor_columns(model)`), for a potential from `descriptors_of`.
  ArrayRef<double, 2, MemorySpace> descriptors{};
  ArrayRef<double, 2, MemorySpace> tensor{};       ///< (frames, 3 or 9)
  ArrayRef<double, 2, MemorySpace> atom_tensor{};  ///< (atoms, 3 or 9)
};

/// One potential or several, and one workspace, in the memory of `Space`. It serves one instance at
/// a time, and must be destroyed before Kokkos is finalised.
template <class Space = Kokkos::DefaultExecutionSpace>
class Evaluator {
 public:
  using MemorySpace = typename Space::memory_space;

  Evaluator(const Space& space, const Potential& potential);
  /// The members share the atoms, their list and the workspace. `Committee` explains `types`.
  Evaluator(const Space& space, const std::vector<Potential>& members,
            const MemberTypes& types = {});
  ~Evaluator();
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;

  /// Replaces the constructor's `types`. `prepare` must follow.
  void map_types(const MemberTypes& types);

  /// Call it whenever the list or the types change. `types` (atoms) index the model's `type_map`,
  /// or are `no_type`; they are copied, while the list must stay as it is. Blocks.
  void prepare(const Space& space, const In<std::int32_t, 1, Space>& types,
               const NeighbourList<MemorySpace>& list);

  /// Finds the neighbours itself; every atom is a centre. The list serves until the cell changes or
  /// an atom has moved by half the skin, after which `check` throws. Blocks.
  void prepare(const Space& space, const In<std::int32_t, 1, Space>& types,
               const In<double, 2, Space>& positions, const Cell& cell, double skin = 0);

  /// Does not block or allocate. After a fault, every output is NaN until `check` is called.
  void compute(const Space& space, const Inputs<MemorySpace>& inputs,
               const Outputs<MemorySpace>& outputs, int member = 0);

  /// Waits for `space`, and throws `AtomError` for a fault of any `compute` since the last check.
  Status check(const Space& space);

  /// Finds the neighbours in many frames at once. `frames` is on the host, and is copied. A bad
  /// frame does not throw, but has NaN for all its outputs. Blocks.
  void prepare_batch(const Space& space, const In<std::int32_t, 1, Space>& types,
                     const In<double, 2, Space>& positions, const Frames& frames, double skin = 0);

  /// Does not block or allocate.
  void compute_batch(const Space& space, const BatchInputs<MemorySpace>& inputs,
                     const BatchOutputs<MemorySpace>& outputs, int member = 0);

  /// Waits for `space`, and names the frames that were bad in `prepare_batch`, or in any
  /// `compute_batch` since the last check.
  BatchStatus check_batch(const Space& space);

  /// The memory held now, in bytes.
  struct Footprint {
    std::size_t model;
    std::size_t chunk;  ///< bounded, whatever the number of atoms
    std::size_t atoms;
    std::size_t list;  ///< the evaluator's own neighbour list
  };
  Footprint footprint() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace dptab::potential
