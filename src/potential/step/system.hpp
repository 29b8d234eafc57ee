#pragma once

#include <dptab/potential/evaluator.hpp>

#include "potential/neighbours/cell_list.hpp"
#include "potential/step/faults.hpp"

namespace dptab::potential::detail {

/// The atoms' frames, types, sites and their neighbour list. It knows no model, so any number of
/// them can step on one system. `name` is the caller's, for messages.
template <class Space>
class System {
 public:
  /// Takes a caller's list. Blocks.
  void use_list(const Space& space, const char* name, const In<std::int32_t, 1, Space>& types,
                const NeighbourList<typename Space::memory_space>& list, Faults<Space>& faults);

  /// Finds the neighbours within `cutoff + skin`; every atom is a centre. Blocks.
  void find_neighbours(const Space& space, const char* name,
                       const In<std::int32_t, 1, Space>& types,
                       const In<double, 2, Space>& positions, const Cell& cell, double cutoff,
                       double skin, Faults<Space>& faults);

  /// The same for a batch. A fault of one frame stays in that frame's findings.
  void find_neighbours(const Space& space, const char* name,
                       const In<std::int32_t, 1, Space>& types,
                       const In<double, 2, Space>& positions, const Frames& frames, double cutoff,
                       double skin, Faults<Space>& faults);

  /// Counts the calls above that got past their arguments, so that a model can tell that what it
  /// has prepared no longer holds.
  std::uint64_t version() const { return version_; }

  Index atoms() const { return atoms_; }
  Index centres() const { return centres_; }
  const List& list() const { return list_; }
  const std::int32_t* types() const { return types_.data(); }

  const FrameIndex& frames() const { return placement_.frames; }
  const FrameLayout& layout() const { return layout_; }

  /// How a step at `positions` gets its sites, for a model that gives the atoms `types`.
  Placement placement(const double* positions, const std::int32_t* types) const {
    Placement result = placement_;
    result.types = types;
    result.positions = positions;
    return result;
  }

  std::size_t list_bytes() const { return cell_list_.list_bytes(); }
  std::size_t atom_bytes() const {
    return cell_list_.other_bytes() +
           bytes_of(types_, reference_, sites_, lattices_, first_atom_, frame_of_atom_);
  }

 private:
  void take_atoms(const Space& space, const char* name, const In<std::int32_t, 1, Space>& types,
                  Index centres, FrameLayout layout, Faults<Space>& faults);
  void sort_sites(const Space& space, const double* positions, double cutoff, double skin,
                  Faults<Space>& faults);

  std::uint64_t version_ = 0;
  Index atoms_ = 0;
  Index centres_ = 0;
  FrameLayout layout_;
  List list_;
  Placement placement_{};
  CellList<Space> cell_list_;
  Buffer<std::int32_t, Space> types_{"dptab::system::types"};
  Buffer<double, Space> reference_{"dptab::system::positions_of_the_list"};
  Buffer<Site, Space> sites_{"dptab::system::sites"};
  Buffer<Lattice, Space> lattices_{"dptab::system::lattices"};
  Buffer<Index, Space> first_atom_{"dptab::system::first_atom"};
  Buffer<std::int32_t, Space> frame_of_atom_{"dptab::system::frame_of_atom"};
};

}  // namespace dptab::potential::detail
