#pragma once

// se_a through a reduced table, for a basis of 4 and no `two_embed`. The slots work on the
// basis functions, and a matrix product for a few atoms at once leads to or from the channels.

#include <dptab/table/packed_matrix.hpp>

#include "descriptor/team/se_a_atom_sums.hpp"
#include "descriptor/team/se_a_grad_contracted.hpp"

namespace dptab::detail {

/// Where a wave keeps the (4, rank) coordinates of its atoms in scratch, as pairs. The gaps keep
/// the lanes of a product in different banks.
struct CoordinateLayout {
  int per_component;
  int per_atom;

  /// `rank` is a multiple of 8; an atom gets at least `least` pairs.
  static CoordinateLayout of(int rank, int least = 0) {
    const int per_component = rank / 2 + 2;
    return {per_component, round_up(std::max(4 * per_component, least), 8) + 4};
  }

  KOKKOS_FORCEINLINE_FUNCTION int operator()(int atom, int component, int function) const {
    return atom * per_atom + component * per_component + function / 2;
  }
};

/// Multiplies `Tiles` tiles of `matrix`, from `first_row` on and below `rows`, with each component
/// of `Atoms` atoms, an even number. `load(atom, component, column)` and `store(atom, component,
/// row, pair)` move two values.
template <class Real, int Atoms, int Tiles, class Team, class Load, class Store>
KOKKOS_FORCEINLINE_FUNCTION void multiply_atoms(const Team& team, const PackedMatrix& matrix,
                                                int first_row, int rows, const Load& load,
                                                const Store& store) {
  constexpr int tile_rows = Team::wave_size / 2;
  const int t = team.lane() % 4;
  const int column = tile_column(team);
  Pack<double, 4> sums[Tiles][Atoms / 2] = {};
  const double* entries = matrix.values + 4 * first_row + 2 * team.lane();
  DPTAB_UNROLL_BY(Atoms > 2 ? 1 : 4)
  for (int k = 0; k < matrix.columns; k += 8, entries += 8 * matrix.rows) {
    Pack<Real, 2> b[Atoms / 2];
    DPTAB_UNROLL
    for (int p = 0; p < Atoms / 2; ++p) b[p] = load(2 * p + column % 2, column / 2, k + 2 * t);
    DPTAB_UNROLL
    for (int step = 0; step < 2 * Tiles; ++step) {
      const int i = step / Tiles;
      const int tile = step % Tiles;
      const auto a =
          load_pack<2, Access::constant>(team, entries + 4 * (i * matrix.rows + tile * tile_rows));
      DPTAB_UNROLL
      for (int p = 0; p < Atoms / 2; ++p) multiply_add_tile(team, a, b[p][i], sums[tile][p]);
    }
  }
  DPTAB_UNROLL
  for (int tile = 0; tile < Tiles; ++tile) {
    const int row = first_row + tile * tile_rows + team.lane() / 4 * 2;
    DPTAB_UNROLL
    for (int a = 0; a < Atoms; ++a) {
      const Pack<double, 4>& d = sums[tile][a / 2];
      const Pack<Real, 2> pair{{static_cast<Real>(d[a % 2]), static_cast<Real>(d[2 + a % 2])}};
      if (row < rows) store(a, t, row, pair);
    }
  }
}

/// Waves sum an atom each. Then they share out the channels of all the team's atoms, so that the
/// team reads the matrix once.
template <class Real>
struct SeAForwardReduced {
  static constexpr int min_teams_per_unit = gpu_has_matrix_unit ? 4 : 1;
  static constexpr int per_team = 8;

  AtomSums<Real, 2, 1> atom_sums;
  CoordinateLayout place;  ///< an atom's coordinates replace its staged slots
  PackedMatrix restoring;
  Real* out;
  int width;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const SeAArrays<Real>& in = atom_sums.in;
    const auto pairs = team.scratch(atom_sums.pairs);
    const Index first_atom = team.index() * per_team;
    const int atoms = static_cast<int>(smaller<Index>(per_team, in.atoms - first_atom));
    const int wave = uniform_wave(team);
    DPTAB_NO_UNROLL
    for (int a = wave; a < per_team; a += team.waves()) {
      const LaneChannels<Real, 2, 1> functions{2 * team.lane(), 0, in.table.width};
      Pack<Real, 2> sums[1][4] = {};
      if (a < atoms) atom_sums.take_atom(team, first_atom + a, place(a, 0, 0), functions, sums);
      if (!functions.has(0)) continue;
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) pairs.store(place(a, c, functions.first), sums[0][c]);
    }
    team.barrier();
    constexpr int tile_rows = Team::wave_size / 2;
    Real* own_out = out + first_atom * 4 * width;
    DPTAB_NO_UNROLL
    for (int row = wave * tile_rows; row < width; row += team.waves() * tile_rows) {
      multiply_atoms<Real, per_team, 1>(
          team, restoring, row, width,
          [&](int a, int c, int function) { return pairs.load(place(a, c, function)); },
          [&](int a, int c, int channel, const Pack<Real, 2>& pair) {
            if (a >= atoms) return;
            store_pack<Access::streaming>(team, own_out + ((a * 4 + c) * width + channel), pair);
          });
    }
  }
};

/// A wave projects the `dy` of two atoms, and then takes them one after the other.
template <class Real, int Steps>
struct SeAGradReduced {
  static constexpr int min_teams_per_unit = 2;
  static constexpr int per_wave = 2;

  RunContraction<Real, Steps> contraction;
  PackedMatrix projecting;
  const Real* dy;
  int width;
  CoordinateLayout place;
  ScratchSlot<Pack<Real, 2>> coordinates;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const SeAArrays<Real>& in = contraction.in;
    const Index first_atom = (team.index() * team.waves() + team.wave()) * per_wave;
    if (first_atom >= in.atoms) return;
    const int atoms = static_cast<int>(smaller<Index>(per_wave, in.atoms - first_atom));
    const auto pairs = team.scratch(coordinates);
    const int first = team.wave() * per_wave;
    const Real* own_dy = dy + first_atom * 4 * width;
    multiply_atoms<Real, per_wave, Steps>(
        team, projecting, 0, in.table.width,
        [&](int a, int c, int channel) {
          // The matrix has zeros for the channels that repeat the last.
          const int index = (smaller(a, atoms - 1) * 4 + c) * width + smaller(channel, width - 2);
          return load_pack<2, Access::streaming>(team, own_dy + index);
        },
        [&](int a, int c, int function, const Pack<Real, 2>& pair) {
          pairs.store(place(first + a, c, function), pair);
        });
    team.wave_sync();
    DPTAB_NO_UNROLL
    for (int a = 0; a < atoms; ++a) {
      contraction.take_atom(team, first_atom + a, [&](int c, int function) {
        return pairs.load(place(first + a, c, function));
      });
    }
  }
};

template <class Real>
SeAArrays<Real> on_functions(SeAArrays<Real> in, const Reduction<Real>& reduction) {
  in.table = reduction.functions;
  return in;
}

template <class Space, class Real>
void launch_se_a_forward_reduced(const Space& space, const char* label, int team_size,
                                 const SeAArrays<Real>& in, const Reduction<Real>& reduction,
                                 Real* out) {
  using Sums = AtomSums<Real, 2, 1>;
  using Kernel = SeAForwardReduced<Real>;
  const auto place = CoordinateLayout::of(reduction.functions.width, Sums::pairs_per_atom);
  ScratchLayout scratch;
  const Sums sums{on_functions(in, reduction),
                  scratch.add<Pack<Real, 2>>(Kernel::per_team * place.per_atom)};
  const Kernel kernel{sums, place, reduction.restoring, out, in.table.width};
  launch(space, label, {divide_up(in.atoms, Kernel::per_team), team_size, scratch.bytes()}, kernel);
}

template <class Space, class Real>
void launch_se_a_grad_reduced(const Space& space, const char* label, int team_size,
                              const SeAArrays<Real>& in, const Reduction<Real>& reduction,
                              const Real* dy, const SeADerivativeArrays<Real>& dy_d) {
  const int waves = team_size / SpaceTraits<Space>::wave_size;
  const auto place = CoordinateLayout::of(reduction.functions.width);
  const auto run = [&](auto steps) {
    constexpr int Steps = decltype(steps)::value;
    using Kernel = SeAGradReduced<Real, Steps>;
    const int atoms = waves * Kernel::per_wave;
    ScratchLayout scratch;
    const RunContraction<Real, Steps> contraction(on_functions(in, reduction), dy_d, team_size,
                                                  scratch);
    const Kernel kernel{contraction, reduction.projecting,
                        dy,          in.table.width,
                        place,       scratch.add<Pack<Real, 2>>(atoms * place.per_atom)};
    launch(space, label, {divide_up(in.atoms, atoms), team_size, scratch.bytes()}, kernel);
  };
  reduction.functions.width <= 48 ? run(Int<3>{}) : run(Int<4>{});
}

}  // namespace dptab::detail
