#include "potential/step/sums.hpp"

#include <dptab/potential/types.hpp>

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/neighbours/look_ahead.hpp"

namespace dptab::potential::detail {

struct BeginStep {
  Placement placement;
  const std::int32_t* given_types;
  const double* energy_bias;
  Extras extras;
  Sums sums;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, Index index) const {
    const Site site = placement.site(index);
    placement.sites[index] = site;
    for (Index at = index; at < 4 * sums.atoms; at += placement.count) sums.forces.clear(at);
    for (Index at = index; sums.virial.fine != nullptr && at < 9 * sums.atoms;
         at += placement.count) {
      sums.virial.clear(at);
    }
    for (Index at = index; at < centre_terms * sums.centres; at += placement.count) {
      const int type = at % centre_terms == 0 ? placement.types[at / centre_terms] : no_type;
      sums.terms[at] = type >= 0 ? energy_bias[type] : 0;
    }
    if (index >= sums.atoms) return;
    for (int i = 0; i < extras.fparams && index == sums.frames.first_beside(index); ++i) {
      if (!is_finite(extras.fparam_of(index)[i])) sums.status->report(team, bad_fparam, index, i);
    }
    if (site.type == unknown_type) sums.status->report(team, bad_type, index, given_types[index]);
    if (site.type >= 0) check_atom(team, index);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void check_atom(const Team& team, Index atom) const {
    double moved_squared = 0;
    for (Index at = 3 * atom; at < 3 * atom + 3; ++at) {
      const double x = placement.positions[at];
      if (!is_finite(x)) sums.status->report(team, bad_position, atom);
      const double move = placement.reference != nullptr ? x - placement.reference[at] : 0;
      moved_squared += move * move;
    }
    if (moved_squared > placement.reach_squared) sums.status->report(team, moved, atom);
    for (int i = 0; atom < sums.centres && i < extras.aparams; ++i) {
      if (!is_finite(extras.aparam[atom * extras.aparams + i]))
        sums.status->report(team, bad_aparam, atom);
    }
  }
};

template <class Space>
void begin_step(const Space& space, const Placement& placement, const std::int32_t* given_types,
                const double* energy_bias, const Extras& extras, const Sums& sums) {
  if (sums.descriptors.values != nullptr)
    set_to_zero(space, sums.descriptors.values, sums.atoms * sums.descriptors.columns);
  const BeginStep step{placement, given_types, energy_bias, extras, sums};
  run_items(space, "dptab::potential::begin", placement.count, step);
}

struct KeepDescriptors {
  const Index* atoms;
  Features<double> from;
  Features<double> to;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    const Index centre = item / to.columns;
    const Index column = item % to.columns;
    to.values[atoms[centre] * to.columns + column] = from.values[centre * from.columns + column];
  }
};

template <class Space>
void keep_descriptors(const Space& space, const Chunk& chunk, const Features<double>& features,
                      const Sums& sums) {
  run_items(space, "dptab::potential::keep_descriptors", chunk.centres * sums.descriptors.columns,
            KeepDescriptors{chunk.atoms, features, sums.descriptors});
}

/// Four lanes take a neighbour, one for each axis, so that their additions travel together.
struct ScatterGradients {
  Chunk chunk;
  Sums sums;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool add_pair(const Team& team, const Neighbour& neighbour, int axis,
                                            double force, double (&own)[4]) const {
    bool finite = sums.forces.add(team, Index{4} * neighbour.target + axis, force);
    own[3] -= force;
    DPTAB_UNROLL
    for (int b = 0; b < 3; ++b) {
      own[b] += force * neighbour.d[b];
      if (sums.virial.fine == nullptr) continue;
      finite &=
          sums.virial.add(team, Index{9} * neighbour.target + 3 * axis + b, force * neighbour.d[b]);
    }
    return finite;
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int lanes = Team::wave_size == 1 ? 1 : 4;
    const Index centre = item_of_wave(team);
    if (centre >= chunk.centres) return;
    if (centre == 0 && team.lane() == 0) sums.status->close_centres = 0;
    const Index later = later_centre(chunk, centre);
    prefetch_neighbours(team, chunk, later);
    prefetch_with_wave(team, chunk.gradient(later, 0), 3 * likely_neighbours(chunk));
    const Index atom = chunk.atoms[centre];
    const int count = chunk.count(centre);
    double* terms = sums.terms + atom * centre_terms;
    bool finite = is_finite(terms[0]);
    for (int axis = team.lane() % lanes; axis < (lanes == 1 ? 3 : 4); axis += lanes) {
      double own[4] = {};  // a row of the virial, then the force on the centre
      constexpr int step = Team::wave_size / lanes;
      constexpr int ahead = lanes;  // neighbours in flight
      for (int first = team.lane() / lanes; first < count && axis < 3; first += ahead * step) {
        Neighbour neighbours[ahead];
        double forces[ahead];
        DPTAB_UNROLL
        for (int i = 0; i < ahead; ++i) {
          const int j = smaller(first + i * step, count - 1);
          neighbours[i] = chunk.neighbours_of(centre)[j];
          forces[i] = -chunk.gradient(centre, j)[axis];
        }
        DPTAB_UNROLL
        for (int i = 0; i < ahead; ++i) {
          if (first + i * step < count)
            finite &= add_pair(team, neighbours[i], axis, forces[i], own);
        }
      }
      DPTAB_UNROLL
      for (int distance = lanes; distance < Team::wave_size; distance *= 2) {
        DPTAB_UNROLL
        for (double& sum : own) sum += team.shuffle_xor(sum, distance);
      }
      if (team.lane() >= 3) continue;
      finite &= sums.forces.add(team, 4 * atom + axis, own[3]);
      for (int b = 0; b < 3; ++b) terms[1 + 3 * axis + b] = own[b];
    }
    if (!finite) sums.status->report(team, not_finite, atom);
  }
};

template <class Space>
void scatter_gradients(const Space& space, const Chunk& chunk, const Sums& sums) {
  const ScatterGradients kernel{chunk, sums};
  run_waves(space, "dptab::potential::scatter", chunk.centres, waves_of<Space>(4), 0, kernel);
}

struct CheckTensor {
  const Index* atoms;
  Sums sums;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, Index centre) const {
    if (centre == 0) sums.status->close_centres = 0;
    double sum = 0;
    for (int i = 0; i < 9; ++i) sum += sums.tensor_of(atoms[centre])[i];
    if (!is_finite(sum)) sums.status->report(team, tensor_not_finite, atoms[centre]);
  }
};

template <class Space>
void check_tensors(const Space& space, const Chunk& chunk, const Sums& sums) {
  run_items(space, "dptab::potential::check_tensors", chunk.centres,
            CheckTensor{chunk.atoms, sums});
}

/// Writes the per-atom results of a team's atoms, and adds up their terms in a fixed order. In a
/// batch, a team takes a frame.
struct FinishAtoms {
  using Terms = Pack<double, centre_terms>;
  struct AddTerms {
    KOKKOS_FORCEINLINE_FUNCTION Terms operator()(Terms a, const Terms& b) const {
      DPTAB_UNROLL
      for (int i = 0; i < centre_terms; ++i) a[i] += b[i];
      return a;
    }
  };

  Sums sums;
  Destinations out;
  const double* terms;  ///< the centres', or the partial sums of an earlier launch
  Index term_count;
  Index per_team;
  double* partials;
  ReduceSlot<Terms> slot;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const bool is_batch = sums.frames.is_batch();
    const Index frame = is_batch ? team.index() : 0;
    const Findings& found = is_batch ? sums.status->frames[frame] : sums.status->single;
    const double poison = found.any_fault() ? NAN : 0;
    const Index first = is_batch ? sums.frames.begin(frame) : team.index() * per_team;
    const Index end = is_batch ? sums.frames.end(frame, sums.atoms) : first + per_team;
    const Index atoms = smaller(end, sums.atoms) - first;
    const auto convert = [&](const FixedSums& from, int stride, int width, double* to) {
      const int count = static_cast<int>(atoms) * width;
      for (int i = team.rank(); to != nullptr && i < count; i += team.size()) {
        out.put(to[first * width + i], from[(first + i / width) * stride + i % width] + poison);
      }
    };
    convert(sums.forces, 4, 3, out.forces);
    convert(sums.virial, 9, 9, out.atom_virial);
    for (Index i = team.rank(); poison != 0 && i < atoms * out.descriptors.columns;
         i += team.size())
      out.descriptors.values[first * out.descriptors.columns + i] = poison;

    Terms total{};
    for (Index i = first + team.rank(); i < smaller(end, term_count); i += team.size()) {
      if (out.atom_energy != nullptr) out.put(out.atom_energy[i], terms[i * centre_terms] + poison);
      for (int k = 0; out.atom_tensor != nullptr && k < out.virial_size; ++k)
        out.atom_tensor[i * out.virial_size + k] = sums.tensor_of(i)[k] + poison;
      DPTAB_UNROLL
      for (int k = 0; k < centre_terms; ++k) total[k] += terms[i * centre_terms + k];
    }
    total = team_reduce(team, slot, total, AddTerms());
    if (team.rank() != 0) return;
    DPTAB_UNROLL
    for (int k = 0; k < centre_terms; ++k) {
      if (team.count() > 1 && !is_batch) {
        partials[team.index() * centre_terms + k] = total[k];
      } else if (k == 0 ? out.energy != nullptr : out.virial != nullptr && k <= out.virial_size) {
        out.put(k == 0 ? out.energy[frame] : out.virial[out.virial_size * frame + k - 1],
                total[k] + poison);
      }
    }
  }
};

template <class Space>
void finish_step(const Space& space, const Sums& sums, double* partials, const Destinations& out) {
  const char* label = "dptab::potential::finish";
  const bool is_batch = sums.frames.is_batch();
  const bool has_small_frames = is_batch && sums.atoms <= 128 * sums.frames.count;
  const int waves = waves_of<Space>((has_small_frames ? 64 : 256) / wave_size_of<Space>());
  ScratchLayout scratch;
  FinishAtoms kernel{sums,
                     out,
                     sums.terms,
                     sums.centres,
                     atoms_per_partial_sum,
                     partials,
                     scratch.add_reduction<FinishAtoms::Terms>(waves)};
  TeamGrid grid{std::max<Index>(divide_up(sums.atoms, atoms_per_partial_sum), 1),
                waves * wave_size_of<Space>(), scratch.bytes()};
  if (is_batch) grid.teams = sums.frames.count;
  run_teams(space, label, grid, has_small_frames ? 1024 : 8192, kernel);
  if (is_batch || grid.teams == 1) return;
  kernel.out.forces = kernel.out.atom_energy = kernel.out.atom_virial = nullptr;
  kernel.out.atom_tensor = nullptr;
  kernel.out.descriptors = {};
  kernel.terms = partials;
  kernel.term_count = kernel.per_team = grid.teams;
  grid.teams = 1;
  run_teams(space, label, grid, 8192, kernel);
}

#define DPTAB_INSTANTIATE(Space)                                        \
  template decltype(begin_step<Space>) begin_step<Space>;               \
  template decltype(keep_descriptors<Space>) keep_descriptors<Space>;   \
  template decltype(scatter_gradients<Space>) scatter_gradients<Space>; \
  template decltype(check_tensors<Space>) check_tensors<Space>;         \
  template decltype(finish_step<Space>) finish_step<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
