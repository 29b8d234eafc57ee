#include "sweep/candidates.hpp"

#include <algorithm>

#include "core/integer_math.hpp"
#include "tuning/operations.hpp"

namespace dptab::sweep {
namespace {

using detail::divide_up;
using detail::Family;
using detail::Operation;
using detail::power_of_two_for;

std::vector<int> doublings(int first, int last) {
  std::vector<int> values;
  for (int value = std::max(first, 1); value <= last; value *= 2) values.push_back(value);
  return values;
}

class Candidates {
 public:
  Candidates(const detail::Problem& problem, int wave_size)
      : problem_(problem),
        wave_(wave_size),
        packs_(problem.packs()),
        row_lanes_(power_of_two_for(packs_, wave_)) {}

  void add_shape(Shape shape) {
    const Family family = detail::info_of(problem_.kind.operation).family;
    if (family == Family::model || shape == Shape::channels) return add_teams(shape, 1, 1);
    if (shape == Shape::contracted) {
      const bool small = family == Family::se_a_grad && problem_.rank == 0;
      return add_teams(shape, 1, 1, small ? 128 : 256);
    }
    if (shape == Shape::tiled || family == Family::se_t_sum) {
      for (const int lanes : doublings(row_lanes_ / 8, row_lanes_)) add_teams(shape, lanes, 1);
    } else if (family == Family::se_a_sum) {
      add_se_a_sums();
    } else if (family == Family::se_a_grad) {
      for (const int lanes : doublings(std::min(row_lanes_ / 4, 4), up_to_twice_a_row())) {
        add_teams(shape, lanes, 1);
      }
    } else {
      add_pointwise_walks();
    }
  }

  /// A wide row's team follows from the accesses per thread, which suit nearby widths too.
  void add_rows() {
    for (const int lanes :
         doublings(power_of_two_for(divide_up(packs_, 8), 2 * wave_), row_lanes_)) {
      add_teams(Shape::automatic, lanes, 0, 512);
    }
    int last_team = 0;
    for (const int items : {16, 8, 6, 4, 3, 2, 1}) {
      const int team =
          std::min(detail::round_up(divide_up(packs_, items), wave_), problem_.largest_team);
      if (team > wave_ && team != last_team) list.push_back({Shape::automatic, 0, 0, items});
      last_team = team;
    }
  }

  void add_scans() { add_teams(Shape::automatic, 0, 0, 512); }

  std::vector<LaunchParams> list;

 private:
  int up_to_twice_a_row() const { return std::min(2 * row_lanes_, wave_); }

  void add_teams(Shape shape, int lanes, int items, int largest = 256) {
    for (const int team : doublings(wave_, largest)) list.push_back({shape, team, lanes, items});
  }

  void add_se_a_sums() {
    const bool plain =
        problem_.kind.operation == Operation::se_a_forward && has_plain_inputs(problem_.kind);
    for (const int lanes : doublings(row_lanes_ / 4, std::max(up_to_twice_a_row(), 8))) {
      add_teams(Shape::waves, lanes, 1);
      if (plain && packs_ > lanes) add_teams(Shape::waves, lanes, 2, 512);
    }
  }

  /// The kernels narrow a group to the row, and take no more steps than it has lanes.
  void add_pointwise_walks() {
    for (const int most : {wave_, row_lanes_ / 2, row_lanes_ / 4}) {
      if (most == 0) continue;
      const int lanes = detail::even_share(packs_, most);
      for (const int items : doublings(1, power_of_two_for(lanes, 16))) {
        add_teams(Shape::waves, most, items);
      }
    }
  }

  const detail::Problem& problem_;
  int wave_;
  int packs_;
  int row_lanes_;  ///< that take a row at once, or a wave
};

}  // namespace

std::vector<LaunchParams> candidates(const detail::Problem& problem, const detail::Device& device) {
  Candidates found(problem, device.wave_size);
  for (const Shape shape : detail::all_shapes) {
    if (offers(problem, shape)) found.add_shape(shape);
  }
  const Family family = detail::info_of(problem.kind.operation).family;
  if (family == Family::rows) found.add_rows();
  if (family == Family::scan) found.add_scans();
  return found.list;
}

}  // namespace dptab::sweep
