#pragma once

// The launch parameters of every building block. The caller's choice wins; a bad one throws.

#include <dptab/core/array_ref.hpp>
#include <dptab/core/launch_params.hpp>
#include <dptab/core/team_types.hpp>

namespace dptab::detail {

/// How the threads of a launch share rows: a power-of-two part of a wave each, or the whole team.
struct RowGrid {
  Index rows = 0;
  int width = 0;
  int lanes = 0;      ///< threads per row
  int lane_bits = 0;  ///< the low bits of a thread's rank that give its place in the row
  int rows_per_team = 0;
  int team_size = 0;

  Index teams() const { return (rows + rows_per_team - 1) / rows_per_team; }
};

/// What a row kernel is asked to do.
struct RowWork {
  Index rows = 0;
  int width = 0;
  int pack = 1;        ///< values per access
  int held_packs = 1;  ///< accesses that a thread can keep in registers
  int max_team_size = 0;
};

RowGrid choose_row_grid(const char* operation, const RowWork& work, int wave_size,
                        const LaunchParams& params);

TeamGrid choose_scan_grid(const char* operation, Index length, int items_per_thread, int wave_size,
                          const LaunchParams& params);

/// For the sums over rows in a normalization's backward pass.
int choose_column_team_size(Index rows, int wave_size);

/// For kernels in which any number of waves do the same independent work.
int choose_team_size(const char* operation, int wave_size, const LaunchParams& params);

}  // namespace dptab::detail
