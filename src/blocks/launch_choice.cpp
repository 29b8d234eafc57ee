#include <algorithm>
#include <dptab/blocks/detail/launch_choice.hpp>
#include <dptab/core/error.hpp>

#include "core/integer_math.hpp"

namespace dptab::detail {
namespace {

constexpr int default_team_size = 256;
constexpr int narrow_rows_team_size = 128;

int team_size_or(int fallback, const char* operation, int wave_size, const LaunchParams& params) {
  if (params.shape != Shape::automatic) fail(operation, "shape applies to descriptors only");
  if (params.team_size < 0 || params.team_size % wave_size != 0) {
    fail(operation, "team_size must be a multiple of ", wave_size, ", got ", params.team_size);
  }
  return params.team_size != 0 ? params.team_size : fallback;
}

}  // namespace

int choose_team_size(const char* operation, int wave_size, const LaunchParams& params) {
  return team_size_or(default_team_size, operation, wave_size, params);
}

int choose_column_team_size(Index rows, int wave_size) {
  return std::max(power_of_two_for(2 * rows, 1024), wave_size);
}

TeamGrid choose_scan_grid(const char* operation, Index length, int items_per_thread, int wave_size,
                          const LaunchParams& params) {
  if (params.items_per_thread != 0 && params.items_per_thread != items_per_thread) {
    fail(operation, "items_per_thread must be ", items_per_thread, " for this type, got ",
         params.items_per_thread);
  }
  const Index threads = std::max<Index>(divide_up(length, items_per_thread), 1);
  // Larger tiles look back less often, once there are enough of them to fill the device.
  const int largest = threads >= (1 << 20) ? 2 * default_team_size : default_team_size;
  const auto fitting = std::min<Index>(round_up<Index>(threads, wave_size), largest);
  const int team_size = team_size_or(static_cast<int>(fitting), operation, wave_size, params);
  return {divide_up(threads, team_size), team_size, 0};
}

RowGrid choose_row_grid(const char* operation, const RowWork& work, int wave_size,
                        const LaunchParams& params) {
  const int asked = params.lanes_per_item;
  if (asked < 0 || asked > wave_size || (asked & (asked - 1)) != 0) {
    fail(operation, "lanes_per_item must be a power of two up to ", wave_size, ", got ", asked);
  }
  if (params.items_per_thread < 0) {
    fail(operation, "items_per_thread must not be negative, got ", params.items_per_thread);
  }
  const int packs = divide_up(work.width, work.pack);
  const int per_thread = params.items_per_thread != 0 ? params.items_per_thread : work.held_packs;
  const auto threads = static_cast<int>(divide_up(Index{packs}, per_thread));

  RowGrid grid{work.rows, work.width};
  if (asked != 0 || threads <= wave_size) {
    // Two lanes fill a 32-byte sector, so one lane alone would waste half of each access.
    const int least = params.items_per_thread == 0 ? std::min(packs, 2) : 1;
    grid.lanes = asked != 0 ? asked : power_of_two_for(std::max(threads, least), wave_size);
    grid.team_size = team_size_or(narrow_rows_team_size, operation, wave_size, params);
  } else {
    const int fitting = std::min(round_up(threads, wave_size), work.max_team_size);
    grid.team_size = team_size_or(fitting, operation, wave_size, params);
    grid.lanes = grid.team_size;
  }
  while ((Index{1} << grid.lane_bits) < grid.lanes) ++grid.lane_bits;
  grid.rows_per_team = grid.team_size / grid.lanes;
  return grid;
}

}  // namespace dptab::detail
