#include "cli/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace dptab::cli {
namespace {

using detail::concat;
using io::Type;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T load(const Result& result, std::size_t index) {
  T value{};
  std::memcpy(&value, static_cast<const char*>(result.values) + index * sizeof(T), sizeof(T));
  return value;
}

// Decoded here, so that the judge shares no conversion with the kernels that it judges.
double short_float(unsigned bits, int exponent_bits) {
  const int mantissa_bits = 15 - exponent_bits;
  const int top = (1 << exponent_bits) - 1;
  const int exponent = static_cast<int>(bits >> mantissa_bits) & top;
  const double fraction = std::ldexp(bits & ((1U << mantissa_bits) - 1), -mantissa_bits);
  double magnitude = std::ldexp(fraction + (exponent > 0 ? 1 : 0), std::max(exponent, 1) - top / 2);
  if (exponent == top) magnitude = fraction == 0 ? infinity : not_a_number;
  return bits >= 0x8000 ? -magnitude : magnitude;
}

std::int64_t integer_at(const Result& result, std::size_t index) {
  if (result.type == Type::i64) return load<std::int64_t>(result, index);
  if (result.type == Type::i32) return load<std::int32_t>(result, index);
  if (result.type == Type::i8) return load<std::int8_t>(result, index);
  if (result.type == Type::u8) return load<std::uint8_t>(result, index);
  detail::fail("dptab::check", result.name, " is ", io::name_of(result.type),
               ", which its rule cannot compare");
}

double real_at(const Result& result, std::size_t index) {
  if (result.type == Type::f64) return load<double>(result, index);
  if (result.type == Type::f32) return load<float>(result, index);
  if (result.type == Type::f16) return short_float(load<std::uint16_t>(result, index), 5);
  if (result.type == Type::bf16) return short_float(load<std::uint16_t>(result, index), 8);
  return static_cast<double>(integer_at(result, index));
}

bool is_fp8_nan(std::int64_t code) { return (code & 0x7f) == 0x7f; }

double fp8_steps(std::int64_t a, std::int64_t b) {
  if (is_fp8_nan(a) || is_fp8_nan(b)) return not_a_number;
  const auto rank = [](std::int64_t code) { return code >= 0x80 ? 0x80 - code : code; };
  return static_cast<double>(std::abs(rank(a) - rank(b)));
}

double integer_steps(std::int64_t a, std::int64_t b) {
  return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) -
                             static_cast<std::uint64_t>(std::min(a, b)));
}

double real_distance(double a, double b) { return a == b ? 0 : std::abs(a - b); }

template <class T>
Deviation worst_of(const Result& result, const std::vector<T>& stored,
                   T (*computed_at)(const Result&, std::size_t), double (*distance)(T, T)) {
  Deviation worst;
  if (stored.empty()) return worst;
  for (std::size_t i = 0; i < stored.size() && !std::isnan(worst.error); ++i) {
    const double error = distance(computed_at(result, i), stored[i]);
    if (!(error <= worst.error)) {
      worst.error = error;
      worst.index = i;
    }
  }
  worst.computed = concat(computed_at(result, worst.index));
  worst.stored = concat(stored[worst.index]);
  return worst;
}

}  // namespace

Deviation compare(const Result& result, const io::Group& group) {
  if (result.rule.measure != Rule::Measure::scaled) {
    const bool codes = result.rule.measure == Rule::Measure::fp8_codes;
    return worst_of(result, group.read<std::int64_t>(result.name).values, integer_at,
                    codes ? fp8_steps : integer_steps);
  }
  const std::vector<double> stored = group.read(result.name).values;
  double scale = 0;
  for (const double value : stored) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  Deviation worst = worst_of(result, stored, real_at, real_distance);
  if (worst.error > 0) worst.error = scale > 0 ? worst.error / scale : infinity;
  return worst;
}

std::optional<std::size_t> find_nan(const Result& result) {
  const bool codes = result.rule.measure == Rule::Measure::fp8_codes;
  if (!codes && !io::is_floating(result.type)) return std::nullopt;
  for (std::size_t i = 0; i < result.count; ++i) {
    if (codes ? is_fp8_nan(integer_at(result, i)) : std::isnan(real_at(result, i))) return i;
  }
  return std::nullopt;
}

std::string position_text(std::size_t index, const io::Extents& shape) {
  std::string text;
  for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
    text.insert(0, concat(index % *extent, text.empty() ? "" : ", "));
    index /= *extent;
  }
  return "[" + text + "]";
}

}  // namespace dptab::cli
