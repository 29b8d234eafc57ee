#pragma once

// What each operation offers, and the names under which files and the command line know things.

#include <array>
#include <dptab/tuning/detail/choice.hpp>
#include <optional>
#include <vector>

namespace dptab::detail {

/// Operations whose launch parameters mean the same.
enum class Family { se_a_sum, se_a_grad, pointwise, se_t_sum, se_t_grad, model, rows, scan, flat };

struct OperationInfo {
  const char* name;
  Family family;
  int largest_team;  ///< of any of its kernels
  bool takes_rules = true;
};

/// In the order of `Operation`.
inline constexpr std::array<OperationInfo, 22> operations{{
    {"se_a_forward", Family::se_a_sum, 512},
    {"se_a_grad", Family::se_a_grad, 256},
    {"se_a_grad_grad", Family::se_a_sum, 256},
    {"se_r_forward", Family::pointwise, 256},
    {"se_r_grad", Family::pointwise, 256},
    {"se_r_grad_grad", Family::pointwise, 256},
    {"se_t_forward", Family::se_t_sum, 256},
    {"se_t_grad", Family::se_t_grad, 256},
    {"se_t_grad_grad", Family::se_t_sum, 256},
    {"model_forward", Family::model, 256},
    {"model_backward", Family::model, 256},
    {"rms_norm", Family::rows, 1024},
    {"layer_norm", Family::rows, 1024},
    {"rms_norm_backward", Family::rows, 512},
    {"layer_norm_backward", Family::rows, 512},
    {"softmax", Family::rows, 1024},
    {"softmax_backward", Family::rows, 512},
    {"group_quantize", Family::rows, 1024},
    {"scan", Family::scan, 512},
    {"route", Family::flat, 1024, false},
    {"dispatch", Family::rows, 1024, false},
    {"combine", Family::rows, 512, false},
}};
static_assert(operations.size() == static_cast<std::size_t>(Operation::combine) + 1);

constexpr const OperationInfo& info_of(Operation operation) {
  return operations[static_cast<std::size_t>(operation)];
}

constexpr bool is_se_a(Operation operation) {
  const Family family = info_of(operation).family;
  return family == Family::se_a_sum || family == Family::se_a_grad;
}

constexpr bool is_se_t(Operation operation) {
  const Family family = info_of(operation).family;
  return family == Family::se_t_sum || family == Family::se_t_grad;
}

/// For se_a: a basis of 4 and no `two_embed`, whatever the table.
constexpr bool has_plain_inputs(const CallKind& kind) {
  return kind.variant == Variant::plain || kind.variant == Variant::reduced;
}

/// The names of those values of `Operation`, `Variant`, `Scalar` or `Shape` that a rule may hold,
/// which are the first.
template <class Enum>
const std::vector<std::string>& names_of();
template <>
const std::vector<std::string>& names_of<Operation>();
template <>
const std::vector<std::string>& names_of<Variant>();
template <>
const std::vector<std::string>& names_of<Scalar>();
template <>
const std::vector<std::string>& names_of<Shape>();

template <class Enum>
const std::string& rule_name(Enum value) {
  return names_of<Enum>().at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> named(const std::string& name) {
  const std::vector<std::string>& names = names_of<Enum>();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// Such as "se_a_grad reduced f64".
std::string describe(const CallKind& kind);

/// What a rule's `max_size` bounds: lookups for se_r, else atoms, rows or a scan's values.
Index size_of(const Problem& problem);

/// Whether any call is of this kind.
bool exists(const CallKind& kind);

inline constexpr std::array<Shape, 4> all_shapes{Shape::waves, Shape::tiled, Shape::contracted,
                                                 Shape::channels};

/// False for every shape where an operation has only one way to work.
bool offers(const Problem& problem, Shape shape);

/// Why `problem` cannot take `params` on `device`, or nothing. What depends on the very kernel,
/// such as its scratch, shows only at the launch.
std::string objection_to(const LaunchParams& params, const Problem& problem, const Device& device);

inline bool is_open(const LaunchParams& params) { return params == LaunchParams{}; }

}  // namespace dptab::detail
