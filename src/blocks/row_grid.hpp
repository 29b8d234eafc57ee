#pragma once

#include <dptab/core/array_ref.hpp>
#include <dptab/core/launch_params.hpp>

namespace dptab::detail {

/// How the threads of a launch share rows: a power-of-two part of a wave each, or the whole team.
struct RowGrid {
  Index rows;
  int width;
  int team_size;
  int lanes;          ///< threads per row
  int lane_bits = 0;  ///< the low bits of a thread's rank that give its place in the row
  int rows_per_team;

  RowGrid(Index row_count, int row_width, const LaunchParams& params)
      : rows(row_count),
        width(row_width),
        team_size(params.team_size),
        lanes(params.lanes_per_item != 0 ? params.lanes_per_item : team_size),
        rows_per_team(team_size / lanes) {
    while ((1 << lane_bits) < lanes) ++lane_bits;
  }

  Index teams() const { return (rows + rows_per_team - 1) / rows_per_team; }
};

}  // namespace dptab::detail
