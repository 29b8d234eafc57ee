#include "potential/neighbours/cell_list.hpp"

#include <limits>

#include "core/instantiate.hpp"
#include "core/run.hpp"

namespace dptab::potential::detail {

/// Counts each atom's images or, given where they start, writes them.
struct MakeImages {
  Placement atoms;
  StatusWords* status;
  Index* offsets;
  Image* images;  ///< null while counting

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, Index atom) const {
    const double* x = atoms.positions + 3 * atom;
    const bool present = atoms.types[atom] >= 0;
    const Lattice& lattice = atoms.lattices[atoms.frames.frame_of(atom)];
    Image home{static_cast<std::int32_t>(atom), {}};
    int least[3] = {};
    int counts[3] = {1, 1, 1};
    const bool finite = is_finite(x[0]) && is_finite(x[1]) && is_finite(x[2]);
    if (present && !finite) status->report(team, bad_position, atom);
    DPTAB_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (!present || !finite || lattice.reach[a] == 0) continue;
      const double* row = lattice.reciprocal + 3 * a;
      const double fraction = row[0] * x[0] + row[1] * x[1] + row[2] * x[2];
      if (!(fabs(fraction) < 1e8)) {
        status->report(team, too_far, atom);
        continue;
      }
      const double inside = fraction - floor(fraction);
      home.shift[a] = -static_cast<int>(floor(fraction));
      least[a] = static_cast<int>(ceil(-lattice.reach[a] - inside));
      counts[a] = static_cast<int>(floor(1 + lattice.reach[a] - inside)) - least[a] + 1;
    }
    const int count = counts[0] * counts[1] * counts[2];
    if (images == nullptr) {
      offsets[atom] = count - 1;
      return;
    }
    images[atom] = home;
    Image* next = images + atoms.count + offsets[atom];
    for (int i = 0; i < count; ++i) {
      const int u = least[0] + i % counts[0];
      const int v = least[1] + i / counts[0] % counts[1];
      const int w = least[2] + i / counts[0] / counts[1];
      if (u != 0 || v != 0 || w != 0) {
        *next++ = {home.atom, {home.shift[0] + u, home.shift[1] + v, home.shift[2] + w}};
      }
    }
  }
};

/// The sites are all atoms and then all images, so those of a frame are two ranges.
struct FrameSites {
  FrameIndex frames;
  Index atoms;
  const Index* first_image;  ///< (atoms + 1)

  struct Range {
    Index begin;
    Index end;
  };

  KOKKOS_FORCEINLINE_FUNCTION Range atoms_of(Index frame) const {
    return {frames.begin(frame), frames.end(frame, atoms)};
  }
  KOKKOS_FORCEINLINE_FUNCTION Range images_of(Index frame) const {
    const Range own = atoms_of(frame);
    return {atoms + first_image[own.begin], atoms + first_image[own.end]};
  }
};

/// Up to this many sites are sooner all looked at than sorted into bins.
constexpr int few_sites = 1024;

struct CountBins {
  FrameSites sites;
  const Lattice* lattices;
  StatusWords* status;
  Index* counts;  ///< (frames)

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index frame) const {
    if (lattices[frame].refused) status->of_frame(frame).faults[bad_cell] = 1;
    const FrameSites::Range atoms = sites.atoms_of(frame);
    const FrameSites::Range images = sites.images_of(frame);
    const Index count = atoms.end - atoms.begin + images.end - images.begin;
    counts[frame] = count <= few_sites ? 0 : power_of_two_for(count / 2, 1 << 30);
  }
};

/// A counting sort in three passes. Sites reach a bin in any order, and the last pass ranks them.
struct SortIntoBins {
  enum Pass { count, gather, rank };
  Pass pass;
  Placement placement;
  Bins bins;
  std::int32_t* arrivals;  ///< (sites): each one's turn in its bin
  std::int32_t* gathered;  ///< (sites): bin by bin, in the order of arrival
  StatusWords* status;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, Index index) const {
    if (pass == count) placement.sites[index] = placement.site(index);
    Site site = placement.sites[index];
    const Index frame = placement.frames.frame_of(site.target);
    if (site.type < 0 || bins.count_in(frame) == 0) return;
    Index* start = bins.starts + bins.bin_of(frame, bins.cube_of(site));
    site.target = static_cast<std::int32_t>(index);
    if (pass == count) {
      arrivals[index] = static_cast<std::int32_t>(team.fetch_add(start, Index{1}));
    } else if (pass == gather) {
      gathered[*start + arrivals[index]] = site.target;
    } else if (!is_crowded(team, index, gathered + start[0], start[1] - start[0])) {
      Index place = start[0];
      for (Index i = start[0]; i < start[1]; ++i) place += gathered[i] < site.target;
      bins.sites[place] = site;
    }
  }

  /// Reports a bin that would take the search far too long. The usual cause is a file whose atoms
  /// are all at one place, so a site of a very full bin looks for a twin among the last arrivals.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool is_crowded(const Team& team, Index index,
                                              const std::int32_t* members, Index size) const {
    constexpr int looked_at = 64;
    if (size <= few_sites) return false;
    const Site site = placement.sites[index];
    for (int i = 1; i <= smaller(looked_at, arrivals[index]); ++i) {
      const Site other = placement.sites[members[arrivals[index] - i]];
      if (other.type != site.type || !(distance_squared(site, other) < same_place_squared))
        continue;
      status->report(team, coincident, site.target, other.target);
      return true;
    }
    if (size > max_sites_in_a_cube) status->report(team, crowded, site.target);
    return size > max_sites_in_a_cube;
  }
};

/// Counts each atom's neighbours or, given where they start, writes them.
struct SearchBins {
  const Site* sites;
  FrameSites of_frames;
  Bins bins;
  double radius_squared;
  StatusWords* status;
  Index* offsets;
  std::int32_t* indices;
  bool counting;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index atom = item_of_wave(team);
    if (atom >= of_frames.atoms) return;
    const Site centre = sites[atom];
    const Index frame = of_frames.frames.frame_of(atom);
    Index next = counting ? 0 : offsets[atom];
    if (centre.type < 0 || status->of_frame(frame).any_fault()) {
      // Its row stays empty.
    } else if (bins.count_in(frame) == 0) {
      look_at_all(team, centre, of_frames.atoms_of(frame), next);
      look_at_all(team, centre, of_frames.images_of(frame), next);
    } else {
      look_in_bins(team, centre, frame, next);
    }
    if (counting && team.lane() == 0) offsets[atom] = next;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void look_at_all(const Team& team, const Site& centre,
                                               const FrameSites::Range& range, Index& next) const {
    for (Index begin = range.begin; begin < range.end; begin += Team::wave_size) {
      const Index index = begin + team.lane();
      const Site other = sites[smaller(index, range.end - 1)];
      const bool near = distance_squared(centre, other) <= radius_squared && index < range.end &&
                        index != centre.target && other.type >= 0;
      take(team, near, static_cast<std::int32_t>(index), next);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void look_in_bins(const Team& team, const Site& centre, Index frame,
                                                Index& next) const {
    const Bins::Cube home = bins.cube_of(centre);
    for (int i = 0; i < 27; ++i) {
      const Bins::Cube cube{
          {home.at[0] + i % 3 - 1, home.at[1] + i / 3 % 3 - 1, home.at[2] + i / 9 - 1}};
      const Index* range = bins.starts + bins.bin_of(frame, cube);
      const Index end = range[1];
      for (Index begin = range[0]; begin < end; begin += Team::wave_size) {
        const Site other = bins.sites[smaller(begin + team.lane(), end - 1)];
        // Several of the 27 cubes may share a bin.
        const bool near = begin + team.lane() < end &&
                          distance_squared(centre, other) <= radius_squared &&
                          other.target != centre.target && bins.cube_of(other) == cube;
        take(team, near, other.target, next);
      }
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void take(const Team& team, bool near, std::int32_t site,
                                        Index& next) const {
    const LaneMask all = team.ballot(near);
    if (near && !counting) indices[next + count_lanes(lanes_below(all, team.lane()))] = site;
    next += count_lanes(all);
  }
};

template <class Space>
const Index* CellList<Space>::sum_up(const Space& space, Index* values, Index count) {
  const Out<Index, 1, Space> all(values, {count});
  const Out<Index, 0, Space> total(values + count, {});
  exclusive_sum<Space, Index>(space, scan_.for_length(space, count), all, all, total);
  return values + count;
}

template <class Space>
Placement CellList<Space>::place(const Space& space, const Placement& atoms,
                                 Buffer<Site, Space>& sites, StatusWords* status) {
  const char* label = "dptab::potential::images";
  atoms_ = atoms.count;
  MakeImages step{atoms, status, first_image_.reserve(atoms_ + 1), nullptr};
  run_items(space, label, atoms_, step);
  Placement all = atoms;
  all.count += download_value(space, sum_up(space, step.offsets, atoms_));
  if (all.count > std::numeric_limits<std::int32_t>::max()) {
    fail("cell", "atoms and their periodic images must number less than 2^31, got ", all.count);
  }
  all.images = step.images = images_.reserve(all.count);
  all.sites = sites.reserve(all.count);
  run_items(space, label, atoms_, step);
  return all;
}

template <class Space>
void CellList<Space>::sort(const Space& space, const Placement& placement, double radius,
                           StatusWords* status) {
  const Index frames = placement.frames.count;
  Index* first_bin = first_bin_.reserve(frames + 1);
  const FrameSites of_frames{placement.frames, atoms_, first_image_.data()};
  run_items(space, "dptab::potential::count_bins", frames,
            CountBins{of_frames, placement.lattices, status, first_bin});
  const Index bin_count = download_value(space, sum_up(space, first_bin, frames));
  const Index binned = bin_count > 0 ? placement.count : 0;
  // The evaluator decides about a pair at the very cutoff, and must get to see it.
  radius_ = radius * (1 + 1e-9);
  bins_ = {1 / (radius_ * (1 + 1e-6)), first_bin, starts_.zeros(space, bin_count + 1),
           binned_.reserve(binned)};
  std::int32_t* arrivals = arrived_.reserve(2 * binned);
  for (const auto pass : {SortIntoBins::count, SortIntoBins::gather, SortIntoBins::rank}) {
    const SortIntoBins step{pass, placement, bins_, arrivals, arrivals + binned, status};
    run_items(space, "dptab::potential::sort_into_bins", placement.count, step);
    // The first pass has placed the sites, which is all that small frames need.
    if (bin_count == 0) return;
    if (pass == SortIntoBins::count) sum_up(space, bins_.starts, bin_count);
  }
}

template <class Space>
List CellList<Space>::search(const Space& space, const Placement& placement, StatusWords* status) {
  const char* label = "dptab::potential::search_bins";
  SearchBins kernel{placement.sites, {placement.frames, atoms_, first_image_.data()},
                    bins_,           radius_ * radius_,
                    status,          offsets_.reserve(atoms_ + 1),
                    nullptr,         true};
  run_waves(space, label, atoms_, waves_of<Space>(4), 0, kernel);
  List list;
  list.offsets = kernel.offsets;
  list.capacity = download_value(space, sum_up(space, kernel.offsets, atoms_));
  list.indices = kernel.indices = indices_.reserve(list.capacity);
  kernel.counting = false;
  run_waves(space, label, atoms_, waves_of<Space>(4), 0, kernel);
  return list;
}

#define DPTAB_INSTANTIATE(Space) template class CellList<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
