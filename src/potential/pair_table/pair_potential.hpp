#pragma once

// A model's pair table and its switch, as kernels see them; docs/models.md has the formulas.

#include <cmath>
#include <dptab/potential/model.hpp>

#include "core/run.hpp"
#include "core/uploader.hpp"
#include "potential/neighbours/chunk.hpp"

namespace dptab::potential::detail {

/// How far the table has taken over from a centre's networks.
struct Takeover {
  double nearest;  ///< the distance of the nearest neighbour, or infinity
  double weight;   ///< w: 0 for the networks alone, and 1 for the table alone
  double slope;    ///< dw/dσ, divided by the soft minimum's sum of weights
  double pivot;    ///< σ, or 0 where that sum is at its floor
};

struct PairPotential {
  struct Value {
    double energy;
    double slope;
  };

  int types;
  int rows;
  int type_stride;     ///< 1, or 0 if every neighbour counts as type 0
  bool alone;          ///< there are no networks
  bool splits_virial;  ///< a pair's term goes half to each atom, as in TensorFlow
  double start;
  double inverse_step;
  double reach;  ///< the energy is 0 from here on
  double inverse_length;
  double floor_distance;  ///< where one neighbour's weight in the soft minimum is the floor
  double switch_start;
  double switch_end;
  const double* coefficients;  ///< null if the model has no table
  const double* bias;          ///< (types): all that is added to the table's energy
  const int* sel;              ///< (types): the table sees only the positions below this

  KOKKOS_FORCEINLINE_FUNCTION bool sees(const Neighbour& other) const {
    return other.position < sel[other.type];
  }

  KOKKOS_FORCEINLINE_FUNCTION static double distance(const Neighbour& other) {
    return sqrt(other.d[0] * other.d[0] + other.d[1] * other.d[1] + other.d[2] * other.d[2]);
  }

  /// Zero before the first row too, which is a fault that the caller reports.
  KOKKOS_FORCEINLINE_FUNCTION Value at(int type, int other_type, double r) const {
    const double place = (r - start) * inverse_step;
    if (!(place >= 0 && place < rows && r < reach)) return {0, 0};
    const int row = static_cast<int>(place);
    const double t = place - row;
    const double* c =
        coefficients + ((Index{type} * types + other_type * type_stride) * rows + row) * 4;
    return {((c[0] * t + c[1]) * t + c[2]) * t + c[3],
            ((3 * c[0] * t + 2 * c[1]) * t + c[2]) * inverse_step};
  }

  /// A neighbour's weight in the soft minimum. It is relative to the nearest, so that the sum
  /// cannot underflow.
  KOKKOS_FORCEINLINE_FUNCTION double softmin_weight(double r, double nearest) const {
    return exp((nearest - r) * inverse_length);
  }

  /// dw/dr of a neighbour.
  KOKKOS_FORCEINLINE_FUNCTION double weight_slope(const Takeover& takeover, double r) const {
    return takeover.slope * softmin_weight(r, takeover.nearest) *
           (1 - (r - takeover.pivot) * inverse_length);
  }

  /// A whole wave calls it, and each lane gets the same result.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Takeover takeover(const Team& team, const Chunk& chunk,
                                                Index centre) const {
    const Neighbour* neighbours = chunk.neighbours_of(centre);
    const std::int32_t* starts = chunk.starts_of(centre);
    double nearest = INFINITY;
    for (int u = team.lane(); u < chunk.blocks; u += Team::wave_size) {
      if (starts[u] < starts[u + 1] && sees(neighbours[starts[u]]))
        nearest = smaller(nearest, distance(neighbours[starts[u]]));
    }
    nearest = -wave_reduce(team, -nearest, Max{});
    if (alone) return {nearest, 1, 0, 0};
    // The soft minimum is no less than the minimum, so most atoms of a run end here.
    if (nearest == INFINITY || (nearest >= switch_end && nearest < floor_distance))
      return {nearest, 0, 0, 0};

    double weights = 0;
    double weighted = 0;
    for (int j = team.lane(); j < chunk.count(centre); j += Team::wave_size) {
      const double r = distance(neighbours[j]);
      const double weight = sees(neighbours[j]) ? softmin_weight(r, nearest) : 0;
      weights += weight;
      weighted += weight * r;
    }
    weights = wave_reduce(team, weights, Sum{});
    const double floor = softmin_weight(floor_distance, nearest);
    const double divisor = weights < floor ? floor : weights;
    const double softmin = wave_reduce(team, weighted, Sum{}) / divisor;
    const double width = switch_end - switch_start;
    const double u = (softmin - switch_start) / width;
    if (u >= 1 || softmin == 0) return {nearest, 0, 0, 0};
    if (u <= 0) return {nearest, 1, 0, 0};
    const double v = 1 - u;
    return {nearest, v * v * v * (1 + u * (3 + 6 * u)), -30 * u * u * v * v / (width * divisor),
            weights < floor ? 0 : softmin};
  }
};

PairPotential upload_pair_potential(const Model& model, Uploader& uploader);

}  // namespace dptab::potential::detail
