#pragma once

#include <dptab/blocks/scan.hpp>
#include <optional>

#include "core/buffer.hpp"
#include "potential/neighbours/lattice.hpp"
#include "potential/neighbours/sites.hpp"
#include "potential/neighbours/status.hpp"

namespace dptab::potential::detail {

/// Cubes as large as the search radius, hashed into bins. Empty space then costs nothing, however
/// sparse or skewed the system. Each frame has a power of two of them, or none if it is so small
/// that the search looks at all its sites.
struct Bins {
  double inverse_edge;
  Index* first_of_frame;  ///< (frames + 1)
  Index* starts;          ///< (bins + 1)
  Site* sites;            ///< bin by bin, each with its own number as `target`

  struct Cube {
    std::int32_t at[3];
    KOKKOS_FORCEINLINE_FUNCTION bool operator==(const Cube& other) const {
      return at[0] == other.at[0] && at[1] == other.at[1] && at[2] == other.at[2];
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Cube cube_of(const Site& site) const {
    // The outermost cubes take in everything beyond them.
    constexpr double limit = 1 << 30;
    Cube cube{};
    DPTAB_UNROLL
    for (int a = 0; a < 3; ++a) {
      const double x = floor(site.x[a] * inverse_edge);
      cube.at[a] = static_cast<std::int32_t>(x < -limit ? -limit : x < limit ? x : limit);
    }
    return cube;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index count_in(Index frame) const {
    return first_of_frame[frame + 1] - first_of_frame[frame];
  }

  /// Cubes that follow each other along x get bins that do, which keeps their sites together.
  KOKKOS_FORCEINLINE_FUNCTION Index bin_of(Index frame, const Cube& cube) const {
    const std::uint64_t line = static_cast<std::uint32_t>(cube.at[1]) * 0x9e3779b97f4a7c15U +
                               static_cast<std::uint32_t>(cube.at[2]) * 0xc2b2ae3d27d4eb4fU;
    const std::uint32_t hash =
        static_cast<std::uint32_t>(line >> 32) + static_cast<std::uint32_t>(cube.at[0]);
    return first_of_frame[frame] + (hash & (count_in(frame) - 1));
  }
};

/// A scan workspace that grows as needed.
template <class Space>
class GrowingScan {
 public:
  const ScanWorkspaceOn<Index, Space>& for_length(const Space& space, Index length) {
    if (!workspace_ || workspace_->max_length() < length) workspace_.emplace(space, 2 * length);
    return *workspace_;
  }

 private:
  std::optional<ScanWorkspaceOn<Index, Space>> workspace_;
};

/// Our own neighbour search, for all frames at once, in time and memory proportional to the number
/// of sites.
template <class Space>
class CellList {
 public:
  /// Wraps the atoms into their cells, and adds the images within each lattice's reach. Atoms with
  /// a fault get none. `atoms` places the atoms alone. Blocks.
  Placement place(const Space& space, const Placement& atoms, Buffer<Site, Space>& sites,
                  StatusWords* status);

  /// Sorts the sites into bins for a search within `radius`, and reports refused lattices. Blocks.
  void sort(const Space& space, const Placement& placement, double radius, StatusWords* status);

  /// The sites within that radius of each atom, in a fixed order; none in a frame with a fault.
  /// Blocks.
  List search(const Space& space, const Placement& placement, StatusWords* status);

  std::size_t list_bytes() const { return indices_.bytes(); }
  std::size_t other_bytes() const {
    return bytes_of(offsets_, first_image_, images_, first_bin_, starts_, arrived_, binned_);
  }

 private:
  /// Replaces `count` values by their exclusive sums, puts the total after them, and returns where
  /// that is.
  const Index* sum_up(const Space& space, Index* values, Index count);

  GrowingScan<Space> scan_;
  Bins bins_{};
  double radius_ = 0;
  Index atoms_ = 0;
  Buffer<Index, Space> offsets_{"dptab::cell_list::offsets"};
  Buffer<std::int32_t, Space> indices_{"dptab::cell_list::indices"};
  Buffer<Index, Space> first_image_{"dptab::cell_list::first_image"};
  Buffer<Image, Space> images_{"dptab::cell_list::images"};
  Buffer<Index, Space> first_bin_{"dptab::cell_list::first_bin"};
  Buffer<Index, Space> starts_{"dptab::cell_list::bin_starts"};
  Buffer<std::int32_t, Space> arrived_{"dptab::cell_list::arrivals"};
  Buffer<Site, Space> binned_{"dptab::cell_list::binned_sites"};
};

}  // namespace dptab::potential::detail
