#include "tuning/default_launch.hpp"

#include <algorithm>

#include "core/integer_math.hpp"
#include "tuning/operations.hpp"

namespace dptab::detail {
namespace {

/// Most choices turn on how many waves a launch gives each compute unit. With few, latency decides,
/// and an item should get many lanes. With many, lanes that share an item only add reductions.
class Defaults {
 public:
  Defaults(const LaunchParams& given, const Problem& problem, const Device& device)
      : given_(given),
        problem_(problem),
        device_(device),
        wave_(device.wave_size),
        packs_(problem.packs()),
        row_lanes_(power_of_two_for(packs_, wave_)),
        items_(problem.items),
        neighbours_(problem.neighbours),
        in_double_(problem.kind.scalar == Scalar::f64) {}

  LaunchParams se_a_sum() const {
    const bool plain = problem_.kind.operation == Operation::se_a_forward && has_plain_inputs();
    Shape best = Shape::waves;
    if (contracts() && in_double_ && items_ >= per_unit(16)) {
      best = Shape::contracted;
    } else if (is_open(given_) && offers(problem_, Shape::channels) && neighbours_ <= 8 &&
               items_ * divide_up(problem_.width, wave_) <= per_unit(16)) {
      best = Shape::channels;
    }
    const Shape shape = shape_or(best);
    if (shape == Shape::contracted) return {shape, 256, 1, 1};
    if (shape == Shape::channels) return {shape, 128, 1, 1};
    int lanes = std::max(row_lanes_, 4);
    // Lanes beyond the row's still help to stage the slots.
    if (lanes < wave_ && items_ * 2 * lanes <= per_unit(16) * wave_) lanes *= 2;
    const Index waves = items_ * round_up(packs_, lanes) / wave_;
    // Two packs a lane halve the staging, but also the waves.
    const int packs = plain && packs_ > lanes && waves > per_unit(64) ? 2 : 1;
    if (packs == 2 && neighbours_ >= 16 && given_.items_per_thread != 1) {
      return {shape, 512, lanes, packs};
    }
    return {shape, waves <= per_unit(8) ? 128 : wave_, lanes, packs};
  }

  LaunchParams se_a_grad() const {
    const bool plain = has_plain_inputs() && problem_.kind.aligned;
    // A whole wave per neighbour loads a shared row once, but idles on a narrow one.
    const bool by_runs = plain && packs_ <= 2 * wave_ &&
                         (2 * packs_ > wave_ || (2 * packs_ == wave_ && few_slots()));
    const bool in_waves =
        by_runs || (plain && (packs_ > 2 * wave_ || (in_double_ && !few_slots())));
    Shape best = in_waves && items_ >= per_unit(8) ? Shape::waves : Shape::tiled;
    // The products are in double, which leaves float a gain only from a reduced table.
    if (contracts() && (in_double_ ? !few_slots() && items_ >= per_unit(2)
                                   : problem_.rank > 0 && items_ >= per_unit(8))) {
      best = Shape::contracted;
    }
    const Shape shape = shape_or(best);
    if (shape == Shape::tiled) return tiled();
    if (shape == Shape::contracted) {
      return {shape, problem_.rank == 0 ? wave_ : (items_ < per_unit(16) ? 128 : 64), 1, 1};
    }
    if (by_runs) return {shape, wave_, wave_, 1};
    return packs_ > 64 ? LaunchParams{shape, 64, 8, 1}
                       : LaunchParams{shape, wave_, power_of_two_for(packs_, 4), 1};
  }

  LaunchParams pointwise() const {
    const bool is_grad = problem_.kind.operation == Operation::se_r_grad;
    const bool tiles = is_grad && few_slots() && packs_ >= 4 && items_ <= per_unit(16);
    if (shape_or(tiles ? Shape::tiled : Shape::waves) == Shape::tiled) return tiled();
    const int lanes = divide_up(packs_, divide_up(packs_, wave_));
    const Index steps = divide_up(size_of(problem_), wave_ / lanes);
    const bool short_grad = is_grad && steps <= per_unit(256);
    const int most = power_of_two_for(lanes, short_grad ? 4 : (is_grad ? 8 : 16));
    return {Shape::waves, lanes <= 2 || short_grad ? 128 : 64, wave_,
            power_of_two_for(steps / per_unit(16), most)};
  }

  LaunchParams se_t_sum() const {
    // Narrow slices repeat the pass over the pairs, but give a small launch more pairs at once.
    const int narrowest = std::max(row_lanes_ / 8, neighbours_ >= 128 ? 2 : 1);
    int lanes = row_lanes_;
    while (lanes > narrowest && items_ * divide_up(packs_, lanes / 2) <= per_unit(12)) lanes /= 2;
    return {Shape::waves, 64, lanes, 1};
  }

  LaunchParams se_t_grad() const {
    const Shape shape = shape_or(neighbours_ >= 256 ? Shape::contracted : Shape::tiled);
    if (shape == Shape::tiled) return tiled();
    return {shape, items_ <= per_unit(neighbours_ >= 1024 ? 32 : 8) ? 256 : 128, 1, 1};
  }

  LaunchParams model() const {
    return {items_ <= per_unit(3) ? Shape::tiled : Shape::waves, 128, 1, 1};
  }

  LaunchParams rows() const {
    const int asked = given_.items_per_thread;
    const int items = asked != 0 ? asked : accesses_per_thread();
    const auto threads = static_cast<int>(divide_up(Index{packs_}, items));
    if (given_.lanes_per_item != 0 || threads <= wave_) {
      // Fewer lanes would waste part of each 32-byte sector.
      const int least = asked != 0 ? 1 : std::min(packs_, packs_ > 4 ? 4 : 2);
      return {Shape::automatic, 128, power_of_two_for(std::max(threads, least), wave_), items};
    }
    return {Shape::automatic, std::min(round_up(threads, wave_), problem_.largest_team), 0, items};
  }

  LaunchParams scan() const {
    const Index threads = std::max<Index>(divide_up(items_, problem_.pack), 1);
    // Larger tiles look back less often, once there are enough of them to fill the device.
    const Index largest = threads >= per_unit(256) * wave_ ? 512 : 256;
    const auto team_size = static_cast<int>(std::min(round_up<Index>(threads, wave_), largest));
    return {Shape::automatic, team_size, 1, problem_.pack};
  }

 private:
  Index per_unit(int count) const { return Index{count} * device_.compute_units; }
  bool few_slots() const { return neighbours_ < 16; }

  Shape shape_or(Shape best) const {
    return given_.shape == Shape::automatic ? best : given_.shape;
  }

  bool has_plain_inputs() const {
    return problem_.kind.variant == Variant::plain || problem_.kind.variant == Variant::reduced;
  }

  /// Without a matrix unit, or on narrow rows, the products cost more than they save loads.
  bool contracts() const {
    // That shape has no use for the caller's lanes, and without a basis no large teams.
    if (given_.lanes_per_item != 0 || (given_.team_size > 128 && problem_.rank == 0)) return false;
    return device_.matrix_unit && offers(problem_, Shape::contracted) &&
           problem_.width > (problem_.rank > 0 ? 64 : 80);
  }

  LaunchParams tiled() const {
    int lanes = std::max(power_of_two_for(divide_up(packs_, 8), wave_),
                         power_of_two_for(divide_up(packs_, 2), 8));
    // The largest teams that all run at once.
    int team = wave_;
    while (team < 256 && items_ * 2 * team <= per_unit(32) * wave_) team *= 2;
    team = std::max(team, power_of_two_for(Index{lanes} * neighbours_ / 8, 64));
    const int spare = team / power_of_two_for(neighbours_, 256);
    lanes = std::max(lanes, std::min({row_lanes_, spare, items_ <= per_unit(4) ? wave_ : 8}));
    team = std::min(team, std::max(power_of_two_for(Index{lanes} * neighbours_, 256), wave_));
    // Who asks for tiles gets waves that share them.
    if (given_.shape == Shape::tiled) team = std::max(team, 2 * wave_);
    return {Shape::tiled, team, lanes, 1};
  }

  int accesses_per_thread() const {
    const Operation operation = problem_.kind.operation;
    int items = held_packs_for(problem_.pack);
    if (!info_of(operation).takes_rules) return items;
    // A normalization waits for its weights once for each access.
    const bool has_weights =
        operation >= Operation::rms_norm && operation <= Operation::layer_norm_backward;
    const Index most_threads = per_unit(has_weights ? 16 : 8) * wave_;
    for (; items > 1; items /= 2) {
      const Index threads = divide_up(packs_, items / 2);
      if (items_ * threads > most_threads || threads > (has_weights ? 256 : wave_)) break;
    }
    // Two teams of half the size run at once where two of the largest would take turns.
    const int half = problem_.largest_team / 2;
    const bool take_turns = divide_up(packs_, items) > half && items_ > per_unit(1) &&
                            items_ <= per_unit(2) && operation != Operation::softmax_backward;
    return take_turns && packs_ <= 2 * items * half ? divide_up(packs_, half) : items;
  }

  const LaunchParams& given_;
  const Problem& problem_;
  const Device& device_;
  int wave_;
  int packs_;
  int row_lanes_;  ///< that take a row at once, or a wave
  Index items_;
  int neighbours_;
  bool in_double_;
};

LaunchParams default_for(const LaunchParams& given, const Problem& problem, const Device& device) {
  const Defaults defaults(given, problem, device);
  switch (info_of(problem.kind.operation).family) {
    case Family::se_a_sum:
      return defaults.se_a_sum();
    case Family::se_a_grad:
      return defaults.se_a_grad();
    case Family::pointwise:
      return defaults.pointwise();
    case Family::se_t_sum:
      return defaults.se_t_sum();
    case Family::se_t_grad:
      return defaults.se_t_grad();
    case Family::model:
      return defaults.model();
    case Family::rows:
      return defaults.rows();
    case Family::scan:
      return defaults.scan();
    default:
      return {Shape::automatic, 256, 1, 1};
  }
}

}  // namespace

int column_team_size(Index rows, int wave_size) {
  return std::max(power_of_two_for(2 * rows, 1024), wave_size);
}

LaunchParams completed(const LaunchParams& given, const Problem& problem, const Device& device) {
  LaunchParams params = default_for(given, problem, device);
  if (given.shape != Shape::automatic) params.shape = given.shape;
  if (given.team_size != 0) params.team_size = given.team_size;
  if (given.lanes_per_item != 0) params.lanes_per_item = given.lanes_per_item;
  if (given.items_per_thread != 0) params.items_per_thread = given.items_per_thread;
  return params;
}

}  // namespace dptab::detail
