#include "tuning/default_launch.hpp"

#include <algorithm>

#include "core/integer_math.hpp"
#include "tuning/operations.hpp"

namespace dptab::detail {
namespace {

class Defaults {
 public:
  Defaults(const LaunchParams& given, const Problem& problem, const Device& device)
      : given_(given),
        problem_(problem),
        device_(device),
        wave_(device.wave_size),
        packs_(problem.packs()),
        resident_waves_(Index{16} * device.compute_units) {}

  LaunchParams se_a_sum() const {
    const bool plain = problem_.kind.operation == Operation::se_a_forward && has_plain_inputs();
    Shape best = Shape::waves;
    if (problem_.kind.variant == Variant::reduced && plain && contraction_pays()) {
      best = Shape::contracted;
    } else if (plain && is_open(given_) && problem_.neighbours >= 1 && problem_.neighbours <= 8 &&
               problem_.items * divide_up(problem_.width, wave_) <= resident_waves_) {
      best = Shape::channels;
    }
    const Shape shape = shape_or(best);
    if (shape == Shape::contracted) return {shape, 256, 1, 1};
    if (shape == Shape::channels) return {shape, 128, 1, 1};
    const int lanes = std::max(power_of_two_for(packs_, wave_), 8);
    const Index waves = problem_.items * round_up(packs_, lanes) / wave_;
    // Two packs a lane halve the staging, but also the waves.
    const int packs = plain && packs_ > lanes && waves > resident_waves_ ? 2 : 1;
    const bool large = packs == 2 && given_.items_per_thread != 1;
    return {shape, team_size_for(waves / 8, large ? 512 : 128), lanes, packs};
  }

  LaunchParams se_a_grad() const {
    const bool plain = has_plain_inputs() && problem_.kind.aligned;
    const Shape uncontracted = problem_.items < resident_waves_ ? Shape::tiled : Shape::waves;
    const bool contracts = contraction_pays() && offers(Shape::contracted);
    const Shape shape = shape_or(contracts ? Shape::contracted : uncontracted);
    if (shape == Shape::tiled) return tiled();
    if (shape == Shape::contracted) return {shape, problem_.rank > 0 ? wave_ : 128, 1, 1};
    // A whole wave per neighbour loads a shared row once, but idles on a narrow one.
    if (plain && 2 * packs_ > wave_ && packs_ <= 2 * wave_) return {shape, wave_, wave_, 1};
    return {shape, 64, packs_ > 64 ? 8 : power_of_two_for(packs_, 4), 1};
  }

  LaunchParams pointwise() const {
    if (given_.shape == Shape::tiled) return tiled();
    const int lanes = power_of_two_for(packs_, wave_);
    const Index steps = divide_up(size_of(problem_) * lanes, wave_);
    const int per_wave = power_of_two_for(steps / resident_waves_ / 2 + 1, 16);
    return {Shape::waves, team_size_for(steps / per_wave, 64), wave_, per_wave};
  }

  LaunchParams se_t_sum() const {
    // Narrow slices repeat the pass over the pairs, but give a small launch more pairs at once.
    const int narrow = std::max(wave_ / power_of_two_for(problem_.neighbours, wave_), 8);
    const int lanes = power_of_two_for(packs_, problem_.items < resident_waves_ ? narrow : wave_);
    return {Shape::waves, team_size_for(problem_.items * divide_up(packs_, lanes), 128), lanes, 1};
  }

  LaunchParams se_t_grad() const {
    const Shape shape = shape_or(problem_.neighbours >= 256 ? Shape::contracted : Shape::tiled);
    return shape == Shape::tiled ? tiled() : LaunchParams{shape, 128, 1, 1};
  }

  LaunchParams model() const {
    const bool few = problem_.items <= Index{3} * device_.compute_units;
    return {few ? Shape::tiled : Shape::waves, 128, 1, 1};
  }

  LaunchParams rows() const {
    const int asked = given_.items_per_thread;
    const int items = asked != 0 ? asked : held_packs_for(problem_.pack);
    const auto threads = static_cast<int>(divide_up(Index{packs_}, items));
    if (given_.lanes_per_item != 0 || threads <= wave_) {
      // Two lanes fill a 32-byte sector, so one lane alone would waste half of each access.
      const int least = asked == 0 ? std::min(packs_, 2) : 1;
      return {Shape::automatic, 128, power_of_two_for(std::max(threads, least), wave_), items};
    }
    return {Shape::automatic, std::min(round_up(threads, wave_), problem_.largest_team), 0, items};
  }

  LaunchParams scan() const {
    const Index threads = std::max<Index>(divide_up(problem_.items, problem_.pack), 1);
    // Larger tiles look back less often, once there are enough of them to fill the device.
    const Index largest = threads >= 16 * resident_waves_ * wave_ ? 512 : 256;
    const auto team_size = static_cast<int>(std::min(round_up<Index>(threads, wave_), largest));
    return {Shape::automatic, team_size, 1, problem_.pack};
  }

 private:
  Shape shape_or(Shape best) const {
    return given_.shape == Shape::automatic ? best : given_.shape;
  }

  bool offers(Shape shape) const {
    const std::vector<Shape> offered = offered_shapes(problem_);
    return std::find(offered.begin(), offered.end(), shape) != offered.end();
  }

  bool has_plain_inputs() const {
    return problem_.kind.variant == Variant::plain || problem_.kind.variant == Variant::reduced;
  }

  /// Small teams spread a small launch over all compute units.
  int team_size_for(Index waves, int largest) const {
    const Index per_unit = waves / (Index{2} * device_.compute_units);
    return wave_ * power_of_two_for(per_unit, largest / wave_);
  }

  LaunchParams tiled() const {
    const int lanes = power_of_two_for(divide_up(packs_, 2), wave_);
    const int threads = power_of_two_for(Index{lanes} * problem_.neighbours, 256);
    return {Shape::tiled, std::max(threads, 2 * wave_), lanes, 1};
  }

  /// Without a matrix unit the products cost more shuffles than they save loads. They are in
  /// double, which leaves float no gain.
  bool contraction_pays() const {
    return device_.matrix_unit && problem_.kind.scalar == Scalar::f64 &&
           problem_.width > (problem_.rank > 0 ? 64 : 80) && problem_.items >= resident_waves_;
  }

  const LaunchParams& given_;
  const Problem& problem_;
  const Device& device_;
  int wave_;
  int packs_;
  /// Roughly the waves that the device runs at once. With fewer, latency decides.
  Index resident_waves_;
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
