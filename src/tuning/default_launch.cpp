#include "tuning/default_launch.hpp"

#include <algorithm>

#include "core/integer_math.hpp"
#include "tuning/operations.hpp"

namespace dptab::detail {
namespace {

bool is_norm_backward(Operation operation) {
  return operation == Operation::rms_norm_backward || operation == Operation::layer_norm_backward;
}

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
    const bool plain =
        problem_.kind.operation == Operation::se_a_forward && has_plain_inputs(problem_.kind);
    Shape best = Shape::waves;
    if (may_contract() && problem_.width > 64 && !few_slots() && items_ >= per_unit(8) &&
        items_ * neighbours_ >= per_unit(256)) {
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
    const int room = plain || !has_plain_inputs(problem_.kind) ? 16 : 8;
    if (lanes < wave_ && at_most(items_ * 2 * lanes, room)) lanes *= 2;
    const Index threads = items_ * round_up(packs_, lanes);
    // Two packs a lane halve the staging, but also the waves.
    const bool idle_slice = 4 * Index{packs_} <= 5 * Index{lanes};
    if (plain && packs_ > lanes && !at_most(threads, idle_slice ? 24 : 64) &&
        given_.items_per_thread != 1) {
      return {shape, neighbours_ >= 32 && !at_most(threads, 128) ? 512 : 128, lanes, 2};
    }
    return {shape, at_most(threads, 8) ? 128 : wave_, lanes, 1};
  }

  LaunchParams se_a_grad() const {
    const bool plain = has_plain_inputs(problem_.kind) && problem_.kind.aligned;
    // A whole wave per neighbour loads a shared row once, but idles on a narrow one.
    const bool fills_wave = few_slots()
                                ? packs_ >= wave_ / 2
                                : (in_double_ ? packs_ >= 3 * wave_ / 4 : packs_ > wave_ / 2);
    const bool by_runs = plain && packs_ <= 2 * wave_ && fills_wave;
    const bool in_waves =
        by_runs || (plain && (packs_ > 2 * wave_ || (in_double_ && !few_slots())));
    Shape best = in_waves && items_ >= per_unit(8) ? Shape::waves : Shape::tiled;
    // The products are in double, which leaves float a gain only from a reduced table.
    const bool reduced = problem_.rank > 0;
    const bool wide =
        problem_.width >= 64 && (best == Shape::tiled || (problem_.width > 64 && !few_slots()));
    const bool pays =
        in_double_ ? reduced || wide : reduced && neighbours_ >= 32 && items_ >= per_unit(8);
    if (may_contract() && pays && items_ >= per_unit(4)) best = Shape::contracted;
    const Shape shape = shape_or(best);
    if (shape == Shape::tiled) return tiled({8, 16, 24, 4, 64, in_double_ ? 2 : 3});
    if (shape == Shape::contracted) {
      return {shape, reduced ? (items_ < per_unit(16) ? 128 : 64) : wave_, 1, 1};
    }
    const int lanes = packs_ > 2 * wave_ ? 8 : power_of_two_for(packs_, 4);
    return {shape, wave_, by_runs ? wave_ : lanes, 1};
  }

  LaunchParams pointwise() const {
    const bool is_grad = problem_.kind.operation == Operation::se_r_grad;
    const bool small = size_of(problem_) <= per_unit(64) * wave_ / packs_;
    const bool tiles = is_grad && packs_ >= 8 && 2 * items_ >= per_unit(1) &&
                       (small || (few_slots() && items_ <= per_unit(16)));
    if (shape_or(tiles ? Shape::tiled : Shape::waves) == Shape::tiled) {
      return tiled({1, 4, 32, 2, 32, 4});
    }
    const int most = group_with_few_idle_lanes(is_grad);
    const int lanes = even_share(packs_, most);
    const Index steps = divide_up(size_of(problem_), wave_ / lanes);
    const bool brief = steps <= per_unit(is_grad ? 256 : 128) / divide_up(packs_, lanes);
    int limit = is_grad ? (most < wave_ ? 2 : (brief ? 4 : 8)) : (brief ? 2 : 4);
    // Short rows leave few stores in flight behind the two loads of an input.
    const bool two_loads = problem_.kind.operation == Operation::se_r_grad_grad;
    if (two_loads && in_double_ && packs_ < wave_ && steps > per_unit(4096)) limit = 8;
    const int team_size = lanes <= 2 || !is_grad ? 128 : (brief ? 256 : 64);
    return {Shape::waves, team_size, most,
            power_of_two_for(steps / per_unit(is_grad ? 16 : 8), power_of_two_for(lanes, limit))};
  }

  LaunchParams se_t_sum() const {
    // Narrow slices repeat the pass over the pairs, but give a small launch more pairs at once.
    const bool many_pairs = neighbours_ >= 128;
    const int narrowest = many_pairs ? std::max(row_lanes_ / 4, 2) : std::max(row_lanes_ / 8, 1);
    const Index most_slices = per_unit(many_pairs ? 11 : 12);
    int lanes = row_lanes_;
    while (lanes > narrowest && items_ * divide_up(packs_, lanes / 2) <= most_slices) lanes /= 2;
    return {Shape::waves, 64, lanes, 1};
  }

  LaunchParams se_t_grad() const {
    const bool many_pairs = neighbours_ >= (packs_ <= 4 ? 128 : 256);
    const Shape shape = shape_or(many_pairs ? Shape::contracted : Shape::tiled);
    if (shape == Shape::tiled) return tiled({2, 8, 48, 4, 128, 6});
    // Large teams on wide rows would take turns here, and the last turn be half empty.
    if (packs_ >= 8 && items_ > per_unit(4) && items_ <= per_unit(8)) return {shape, 64, 1, 1};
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
      // Fewer lanes would waste part of each access; a normalization's gradient has many sums.
      const bool many_sums = is_norm_backward(problem_.kind.operation);
      const int least = asked != 0 ? 1 : std::min(packs_, packs_ > 4 && !many_sums ? 4 : 2);
      const int lanes = power_of_two_for(std::max(threads, least), wave_);
      // At this size a gradient is quicker in two large teams on each unit than in four small ones.
      const bool gradient = many_sums || problem_.kind.operation == Operation::softmax_backward;
      const bool two_teams =
          gradient && !at_most(items_ * lanes, 12) && at_most(items_ * lanes, 16);
      return {Shape::automatic, two_teams ? 256 : 128, lanes, items};
    }
    return {Shape::automatic, std::min(round_up(threads, wave_), problem_.largest_team), 0, items};
  }

  LaunchParams scan() const {
    const Index threads = std::max<Index>(divide_up(items_, problem_.pack), 1);
    // Larger tiles look back less often, once there are enough of them to fill the device.
    const Index largest = at_most(threads, 256) ? 256 : 512;
    const auto team_size = static_cast<int>(std::min(round_up<Index>(threads, wave_), largest));
    return {Shape::automatic, team_size, 1, problem_.pack};
  }

 private:
  Index per_unit(int count) const { return Index{count} * device_.compute_units; }
  /// Whether `threads` give each compute unit at most that many waves.
  bool at_most(Index threads, int waves) const { return threads <= per_unit(waves) * wave_; }
  bool few_slots() const { return neighbours_ < 16; }

  Shape shape_or(Shape best) const {
    return given_.shape == Shape::automatic ? best : given_.shape;
  }

  /// Without a matrix unit the products cost more shuffles than they save loads. The shape has no
  /// use for the caller's lanes, and without a basis no large teams.
  bool may_contract() const {
    return device_.matrix_unit && offers(problem_, Shape::contracted) &&
           given_.lanes_per_item == 0 && (given_.team_size <= 128 || problem_.rank > 0);
  }

  /// What tiles cost in one gradient's kernel.
  struct TileCosts {
    int per_lane;        ///< of the reduction, where a lane's pack costs 4
    int per_pass;        ///< of a group that is too narrow for whole cache lines
    int resident_waves;  ///< on each compute unit
    int turns;           ///< the most that a group should take in a small team
    int small_team;
    int largest_teams;  ///< that pay on each compute unit
  };

  LaunchParams tiled(const TileCosts& costs) const {
    const auto cost = [&](Index lanes) {
      return 4 * round_up<Index>(packs_, lanes) + costs.per_lane * lanes +
             costs.per_pass * Index{packs_} / lanes;
    };
    int lanes = 1;
    for (int wider = 2; wider <= row_lanes_; wider *= 2) {
      if (cost(wider) < cost(lanes)) lanes = wider;
    }
    int team = wave_;
    while (team < 256 && at_most(items_ * 2 * team, costs.resident_waves)) team *= 2;
    if (team == 256 && items_ > per_unit(costs.largest_teams)) team = 128;
    team = std::max(team,
                    power_of_two_for(Index{lanes} * neighbours_ / costs.turns, costs.small_team));
    // An atom with that much work keeps the largest team busy.
    if (Index{lanes} * neighbours_ >= 2048 && items_ <= per_unit(8)) team = 256;
    const int spare = team / power_of_two_for(neighbours_, 256);
    lanes = std::max(lanes, std::min({row_lanes_, spare, items_ <= per_unit(2) ? wave_ : 4}));
    team = std::min(team, std::max(power_of_two_for(Index{lanes} * neighbours_, 256), wave_));
    // Who asks for tiles gets waves that share them.
    if (given_.shape == Shape::tiled) team = std::max(team, 2 * wave_);
    return {Shape::tiled, team, lanes, 1};
  }

  /// Narrow groups fill a wave better but make short accesses, which a large launch feels most.
  int group_with_few_idle_lanes(bool is_grad) const {
    const auto busy_lanes = [&](int most) {
      const int lanes = even_share(packs_, most);
      const int groups = wave_ / lanes;
      return static_cast<double>(groups) * packs_ / divide_up(packs_, lanes);
    };
    const bool large = size_of(problem_) > per_unit(512) * wave_ / packs_;
    const double gain = is_grad && !large ? 1.1 : 1.45;
    // At se_r's usual width and these sizes, only narrow groups fit the device in one turn.
    if (is_grad && in_double_ && packs_ == 10) {
      const Index threads = size_of(problem_) * packs_;
      if (!at_most(threads, 128) && at_most(threads, 160)) return 4;
    }
    int best = wave_;
    for (const int most : {row_lanes_ / 2, row_lanes_ / 4}) {
      if (most >= 4 && busy_lanes(most) > gain * busy_lanes(best)) best = most;
    }
    return best;
  }

  int accesses_per_thread() const {
    const Operation operation = problem_.kind.operation;
    if (!info_of(operation).takes_rules) return held_packs_for(problem_.pack);
    int items = packs_ <= wave_ ? 4 : held_packs_for(problem_.pack);
    // A normalization waits for its weights once for each access, so it also spreads beyond a wave.
    const bool has_weights =
        operation >= Operation::rms_norm && operation <= Operation::layer_norm_backward;
    for (; items > 1; items /= 2) {
      const int needed = divide_up(packs_, items / 2);
      if (needed > (has_weights ? 256 : wave_)) break;
      const int threads =
          needed > wave_ ? round_up(needed, wave_) : power_of_two_for(needed, wave_);
      const bool spreads_far = has_weights && (threads <= wave_ || !is_norm_backward(operation));
      if (!at_most(items_ * threads, spreads_far ? 16 : 12)) break;
    }
    if (items == 4) items = accesses_for_even_turns();
    // Two teams of half the size run at once where two of the largest would take turns.
    const int half = problem_.largest_team / 2;
    const bool take_turns = divide_up(packs_, items) > half &&
                            items_ > per_unit(operation == Operation::softmax_backward ? 2 : 1) &&
                            (items_ <= per_unit(4) || operation == Operation::softmax);
    return take_turns && packs_ <= 2 * items * half ? divide_up(packs_, half) : items;
  }

  /// Four, except at the sizes where they leave a last turn of teams nearly empty.
  int accesses_for_even_turns() const {
    const auto waves_within = [&](int least, int most) {
      const Index threads = items_ * divide_up(packs_, 4);
      return !at_most(threads, least) && at_most(threads, most);
    };
    const auto row_takes = [&](int waves) {
      return power_of_two_for(packs_, 1024) == 4 * waves * wave_;
    };
    const Operation operation = problem_.kind.operation;
    const bool softmax_backward = operation == Operation::softmax_backward;
    const bool heavy = softmax_backward || operation == Operation::softmax ||
                       problem_.kind.variant == Variant::quantized;
    const bool in_float = problem_.kind.scalar == Scalar::f32;
    if (heavy && in_float && packs_ <= 2 * wave_ && waves_within(24, 32)) return 2;
    if ((softmax_backward || is_norm_backward(operation)) && row_takes(1) && waves_within(48, 64)) {
      return 8;
    }
    return softmax_backward && row_takes(4) && waves_within(12, 16) ? 3 : 4;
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
