#include "descriptor/launch_choice.hpp"

#include <algorithm>
#include <dptab/core/error.hpp>
#include <initializer_list>

#include "core/integer_math.hpp"

namespace dptab::detail {
namespace {

const char* name_of(Shape shape) {
  switch (shape) {
    case Shape::waves:
      return "waves";
    case Shape::tiled:
      return "tiled";
    case Shape::contracted:
      return "contracted";
    default:
      return "automatic";
  }
}

Shape shape_among(const Problem& problem, const LaunchParams& wanted, Shape best,
                  std::initializer_list<Shape> offered) {
  if (wanted.shape == Shape::automatic) return best;
  if (std::find(offered.begin(), offered.end(), wanted.shape) == offered.end()) {
    std::string names = name_of(Shape::automatic);
    for (const Shape shape : offered) names += concat(", ", name_of(shape));
    fail(problem.operation, "shape must be one of ", names, "; got ", name_of(wanted.shape));
  }
  return wanted.shape;
}

/// `best`, with whatever the caller has chosen in its place.
LaunchParams overridden(const Problem& problem, const LaunchParams& wanted, LaunchParams best) {
  if (wanted.team_size < 0 || wanted.team_size % problem.wave_size != 0) {
    fail(problem.operation, "team_size must be a multiple of ", problem.wave_size, ", got ",
         wanted.team_size);
  }
  const int lanes = wanted.lanes_per_item;
  if (lanes != 0 && lanes != power_of_two_for(lanes, problem.wave_size)) {
    fail(problem.operation, "lanes_per_item must be a power of two up to ", problem.wave_size,
         ", got ", lanes);
  }
  if (wanted.items_per_thread < 0) {
    fail(problem.operation, "items_per_thread must not be negative, got ", wanted.items_per_thread);
  }
  if (wanted.team_size != 0) best.team_size = wanted.team_size;
  if (lanes != 0) best.lanes_per_item = lanes;
  if (wanted.items_per_thread != 0) best.items_per_thread = wanted.items_per_thread;
  return best;
}

/// Roughly the waves that the device runs at once. With fewer, latency decides and not throughput.
Index resident_waves(const Problem& problem) { return Index{16} * problem.compute_units; }

/// Small teams spread a small launch over all compute units.
int team_size_for(const Problem& problem, Index waves, int largest) {
  const Index per_unit = waves / (Index{2} * problem.compute_units);
  return problem.wave_size * power_of_two_for(per_unit, largest / problem.wave_size);
}

LaunchParams tiled(const Problem& problem) {
  const int lanes = power_of_two_for(divide_up(problem.packs, 2), problem.wave_size);
  const int threads = power_of_two_for(Index{lanes} * problem.per_atom, 256);
  return {Shape::tiled, std::max(threads, 2 * problem.wave_size), lanes, 1};
}

/// Without a matrix unit the products cost more shuffles than they save loads. They are in double,
/// which leaves float no gain.
bool contraction_pays(const Problem& problem) {
  const bool in_double = problem.packs * problem.pack_bytes == problem.width * 8;
  const bool wide = problem.rank > 0 ? problem.width > 64 : problem.width > 80;
  return problem.matrix_unit && in_double && wide && problem.atoms >= resident_waves(problem);
}

LaunchParams pointwise_waves(const Problem& problem) {
  const int lanes = power_of_two_for(problem.packs, problem.wave_size);
  const Index steps = divide_up(problem.atoms * problem.per_atom * lanes, problem.wave_size);
  const int per_wave = static_cast<int>(std::clamp<Index>(steps / resident_waves(problem), 1, 10));
  return {Shape::waves, team_size_for(problem, steps / per_wave, 64), problem.wave_size, per_wave};
}

}  // namespace

bool has_few_slots(const Problem& problem, const LaunchParams& wanted) {
  const bool chosen = wanted.shape != Shape::automatic || wanted.team_size != 0 ||
                      wanted.lanes_per_item != 0 || wanted.items_per_thread != 0;
  return !chosen && problem.per_atom >= 1 && problem.per_atom <= 8 &&
         problem.atoms * divide_up(problem.width, problem.wave_size) <= resident_waves(problem);
}

LaunchParams choose_se_a_sum(const Problem& problem, const LaunchParams& wanted, bool plain) {
  const Shape best = contraction_pays(problem) ? Shape::contracted : Shape::waves;
  const Shape shape = problem.rank > 0
                          ? shape_among(problem, wanted, best, {Shape::waves, Shape::contracted})
                          : shape_among(problem, wanted, Shape::waves, {Shape::waves});
  if (shape == Shape::contracted) return overridden(problem, wanted, {shape, 256, 1, 1});
  const int lanes = std::max(power_of_two_for(problem.packs, problem.wave_size), 8);
  const Index waves = problem.atoms * round_up(problem.packs, lanes) / problem.wave_size;
  // Two packs a lane halve the staging, but also the waves.
  const int packs = problem.packs > lanes && waves > resident_waves(problem) ? 2 : 1;
  const bool large = plain && packs == 2 && wanted.items_per_thread != 1;
  const int team_size = team_size_for(problem, waves / 8, large ? 512 : 128);
  return overridden(problem, wanted, {shape, team_size, lanes, packs});
}

LaunchParams choose_se_a_grad(const Problem& problem, const LaunchParams& wanted, bool plain) {
  Shape shape = problem.atoms < resident_waves(problem) ? Shape::tiled : Shape::waves;
  if (plain && (problem.rank > 0 || problem.width <= PackedTable<double>::readable_channels)) {
    shape = shape_among(problem, wanted, contraction_pays(problem) ? Shape::contracted : shape,
                        {Shape::waves, Shape::tiled, Shape::contracted});
  } else {
    shape = shape_among(problem, wanted, shape, {Shape::waves, Shape::tiled});
  }
  if (shape == Shape::tiled) return overridden(problem, wanted, tiled(problem));
  if (shape == Shape::contracted) {
    return overridden(problem, wanted, {shape, problem.rank > 0 ? problem.wave_size : 128, 1, 1});
  }
  // A whole wave per neighbour loads a shared row once, but idles on a narrow one.
  const int wave = problem.wave_size;
  const bool fills_wave = plain && 2 * problem.packs > wave && problem.packs <= 2 * wave;
  const int lanes = fills_wave ? wave : problem.packs > 64 ? 8 : power_of_two_for(problem.packs, 4);
  return overridden(problem, wanted, {Shape::waves, fills_wave ? wave : 64, lanes, 1});
}

LaunchParams choose_pointwise_rows(const Problem& problem, const LaunchParams& wanted) {
  shape_among(problem, wanted, Shape::waves, {Shape::waves});
  return overridden(problem, wanted, pointwise_waves(problem));
}

LaunchParams choose_pointwise_grad(const Problem& problem, const LaunchParams& wanted) {
  const Shape shape = shape_among(problem, wanted, Shape::waves, {Shape::waves, Shape::tiled});
  return overridden(problem, wanted,
                    shape == Shape::tiled ? tiled(problem) : pointwise_waves(problem));
}

LaunchParams choose_se_t_sum(const Problem& problem, const LaunchParams& wanted) {
  const Shape shape = shape_among(problem, wanted, Shape::waves, {Shape::waves});
  // Narrow slices repeat the pass over the pairs, but give a small launch more pairs at once.
  const int narrow =
      std::max(problem.wave_size / power_of_two_for(problem.per_atom, problem.wave_size), 8);
  const int widest = problem.atoms < resident_waves(problem) ? narrow : problem.wave_size;
  const int lanes = power_of_two_for(problem.packs, widest);
  const Index waves = problem.atoms * divide_up(problem.packs, lanes);
  return overridden(problem, wanted, {shape, team_size_for(problem, waves, 128), lanes, 1});
}

LaunchParams choose_se_t_grad(const Problem& problem, const LaunchParams& wanted) {
  const Shape best = problem.per_atom >= 256 ? Shape::contracted : Shape::tiled;
  if (shape_among(problem, wanted, best, {Shape::contracted, Shape::tiled}) == Shape::tiled) {
    return overridden(problem, wanted, tiled(problem));
  }
  return overridden(problem, wanted, {Shape::contracted, 128, 1, 1});
}

}  // namespace dptab::detail
