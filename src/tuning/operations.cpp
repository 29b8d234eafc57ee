#include "tuning/operations.hpp"

#include <algorithm>
#include <dptab/table/table.hpp>

#include "core/integer_math.hpp"

namespace dptab::detail {
namespace {

/// A wave holds an atom's slots, and reads up to two beyond the last.
constexpr int most_slots_of_channels_shape = 16;

std::vector<Shape> se_a_forward_shapes(const Problem& problem) {
  std::vector<Shape> shapes{Shape::waves};
  const Variant variant = problem.kind.variant;
  if (variant == Variant::reduced) shapes.push_back(Shape::contracted);
  // That kernel counts its waves in 32 bits.
  if ((variant == Variant::plain || variant == Variant::reduced) && problem.neighbours >= 1 &&
      problem.neighbours <= most_slots_of_channels_shape &&
      problem.items < (Index{1} << 30) / std::max(problem.width, 1)) {
    shapes.push_back(Shape::channels);
  }
  return shapes;
}

bool can_contract_se_a_grad(const Problem& problem) {
  if (problem.kind.variant == Variant::reduced) return true;
  return problem.kind.variant == Variant::plain && problem.kind.aligned &&
         problem.width <= PackedTable<double>::readable_channels;
}

std::string objection_to_shape(Shape shape, const Problem& problem) {
  if (shape == Shape::automatic) return {};
  const std::vector<Shape> offered = offered_shapes(problem);
  if (offered.empty()) return "shape applies to descriptors only";
  if (std::find(offered.begin(), offered.end(), shape) != offered.end()) return {};
  std::vector<std::string> names{rule_name(Shape::automatic)};
  for (const Shape other : offered) names.push_back(rule_name(other));
  const auto number = static_cast<std::size_t>(shape);
  return concat("shape must be one of ", joined(names), "; got ",
                number < names_of<Shape>().size() ? rule_name(shape) : std::to_string(number));
}

}  // namespace

template <>
const std::vector<std::string>& names_of<Operation>() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> tunable;
    for (const OperationInfo& info : operations) {
      if (info.takes_rules) tunable.emplace_back(info.name);
    }
    return tunable;
  }();
  return names;
}

template <>
const std::vector<std::string>& names_of<Variant>() {
  static const std::vector<std::string> names{"plain", "reduced", "two_embed", "large_basis",
                                              "quantized"};
  return names;
}

template <>
const std::vector<std::string>& names_of<Scalar>() {
  static const std::vector<std::string> names{"f64", "f32", "f16", "bf16", "i32", "i64"};
  return names;
}

template <>
const std::vector<std::string>& names_of<Shape>() {
  static const std::vector<std::string> names{"automatic", "waves", "tiled", "contracted",
                                              "channels"};
  return names;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

std::string describe(const CallKind& kind) {
  return concat(rule_name(kind.operation), ' ',
                kind.variant == Variant::plain ? "" : rule_name(kind.variant) + " ",
                rule_name(kind.scalar), kind.aligned ? "" : " unaligned");
}

Index size_of(const Problem& problem) {
  const bool flat = info_of(problem.kind.operation).family == Family::pointwise;
  return flat ? problem.items * problem.neighbours : problem.items;
}

std::vector<Shape> offered_shapes(const Problem& problem) {
  switch (problem.kind.operation) {
    case Operation::se_a_forward:
      return se_a_forward_shapes(problem);
    case Operation::se_a_grad:
      if (can_contract_se_a_grad(problem)) return {Shape::waves, Shape::tiled, Shape::contracted};
      return {Shape::waves, Shape::tiled};
    case Operation::se_r_grad:
    case Operation::model_forward:
    case Operation::model_backward:
      return {Shape::waves, Shape::tiled};
    case Operation::se_t_grad:
      return {Shape::contracted, Shape::tiled};
    case Operation::se_a_grad_grad:
    case Operation::se_r_forward:
    case Operation::se_r_grad_grad:
    case Operation::se_t_forward:
    case Operation::se_t_grad_grad:
      return {Shape::waves};
    default:
      return {};
  }
}

std::string objection_to(const LaunchParams& params, const Problem& problem, const Device& device) {
  const OperationInfo& info = info_of(problem.kind.operation);
  const int wave = device.wave_size;
  if (params.team_size < 0 || params.team_size % wave != 0 ||
      params.team_size > info.largest_team) {
    return concat("team_size must be a multiple of ", wave, " up to ", info.largest_team, ", got ",
                  params.team_size);
  }
  const int lanes = params.lanes_per_item;
  if (lanes != 0 && lanes != power_of_two_for(lanes, wave)) {
    return concat("lanes_per_item must be a power of two up to ", wave, ", got ", lanes);
  }
  const int items = params.items_per_thread;
  if (items < 0) return concat("items_per_thread must not be negative, got ", items);
  if (info.family == Family::scan && items != 0 && items != problem.pack) {
    return concat("items_per_thread must be ", problem.pack, " for this type, got ", items);
  }
  return objection_to_shape(params.shape, problem);
}

}  // namespace dptab::detail
