#include <algorithm>
#include <cmath>
#include <dptab/reference/blocks.hpp>
#include <limits>
#include <numeric>

namespace dptab::reference {
namespace {

using std::size_t;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct FormatLimits {
  int digits;
  int finest_step;  ///< as a power of two
  double largest;
  bool saturates;
};

FormatLimits limits_of(Format format) {
  switch (format) {
    case Format::f64:
      return {53, -1074, std::numeric_limits<double>::max(), false};
    case Format::f32:
      return {24, -149, std::numeric_limits<float>::max(), false};
    case Format::f16:
      return {11, -24, 65504, false};
    case Format::bf16:
      return {8, -133, 0x1.fep127, false};
    case Format::fp8:
      return {4, -9, 448, true};
    default:
      return {8, 0, 127, true};
  }
}

/// NaN wins.
double largest_magnitude(const double* values, size_t count) {
  double largest = 0;
  for (size_t i = 0; i < count; ++i) {
    if (std::isnan(values[i])) return not_a_number;
    largest = std::max(largest, std::abs(values[i]));
  }
  return largest;
}

struct Statistics {
  long double mean = 0;
  long double deviation = 0;

  double standardize(double value) const { return static_cast<double>((value - mean) / deviation); }
};

Statistics statistics_of(const double* row, size_t width, const Norm& inputs) {
  Statistics result;
  if (inputs.centered) result.mean = std::accumulate(row, row + width, 0.0L) / width;
  long double squares = 0;
  for (size_t i = 0; i < width; ++i) squares += (row[i] - result.mean) * (row[i] - result.mean);
  result.deviation = std::isinf(squares) ? not_a_number : std::sqrt(squares / width + inputs.eps);
  return result;
}

/// `scale_of` gets the largest magnitude of each stretch of `length` values.
template <class ScaleOf>
Quantized quantize(const Values& x, size_t length, const Quantization& how, ScaleOf scale_of) {
  Quantized result;
  for (size_t begin = 0; begin < x.size(); begin += length) {
    const double scale = scale_of(largest_magnitude(&x[begin], length));
    result.scale.push_back(scale);
    for (size_t i = begin; i < begin + length; ++i) {
      const double quotient = round_to(how.arithmetic, x[i] / scale);
      result.q.push_back(round_to(how.format, quotient, how.toward_zero));
    }
  }
  return result;
}

}  // namespace

double round_to(Format format, double value, bool toward_zero) {
  if (std::isnan(value)) return format == Format::int8 ? 0 : value;
  const FormatLimits limits = limits_of(format);
  if (std::isfinite(value) && value != 0) {
    const int step = std::max(std::ilogb(value) + 1 - limits.digits, limits.finest_step);
    const double steps = std::ldexp(value, -step);
    value = std::ldexp(toward_zero ? std::trunc(steps) : std::nearbyint(steps), step);
  }
  if (std::abs(value) <= limits.largest) return value;
  return std::copysign(limits.saturates ? limits.largest : infinity, value);
}

Normalized norm(const Norm& inputs) {
  const size_t width = inputs.gamma.size();
  Values h = inputs.x;
  for (size_t i = 0; i < inputs.residual.size(); ++i) {
    h[i] = round_to(inputs.format, h[i] + inputs.residual[i]);
  }
  Values out(h.size());
  for (size_t begin = 0; begin < h.size(); begin += width) {
    const Statistics statistics = statistics_of(&h[begin], width, inputs);
    for (size_t i = 0; i < width; ++i) {
      double y = statistics.standardize(h[begin + i]) * inputs.gamma[i];
      if (!inputs.beta.empty()) y += inputs.beta[i];
      if (!inputs.smooth_scale.empty()) y *= inputs.smooth_scale[i];
      out[begin + i] = y;
    }
  }
  return {out, inputs.residual.empty() ? Values{} : h};
}

NormDerivatives norm_backward(const Norm& inputs, const Values& dy, const Values& d_residual_out) {
  const size_t width = inputs.gamma.size();
  const auto count = static_cast<double>(width);
  NormDerivatives result{Values(dy.size()), Values(width), Values(width), {}};
  Values z(width);
  for (size_t begin = 0; begin < dy.size(); begin += width) {
    const Statistics statistics = statistics_of(&inputs.x[begin], width, inputs);
    const auto deviation = static_cast<double>(statistics.deviation);
    result.statistics.push_back(static_cast<double>(statistics.mean));
    result.statistics.push_back(1 / deviation);
    double through_mean = 0;
    double through_deviation = 0;
    for (size_t i = 0; i < width; ++i) {
      z[i] = statistics.standardize(inputs.x[begin + i]);
      result.dgamma[i] += dy[begin + i] * z[i];
      result.dbeta[i] += dy[begin + i];
      if (inputs.centered) through_mean += dy[begin + i] * inputs.gamma[i] / count;
      through_deviation += dy[begin + i] * inputs.gamma[i] * z[i] / count;
    }
    for (size_t i = 0; i < width; ++i) {
      const double direct = dy[begin + i] * inputs.gamma[i];
      result.dx[begin + i] = (direct - through_mean - z[i] * through_deviation) / deviation;
      if (!d_residual_out.empty()) result.dx[begin + i] += d_residual_out[begin + i];
    }
  }
  return result;
}

Values softmax(const Values& x, std::int64_t width) {
  Values out(x.size());
  for (size_t begin = 0; begin < x.size(); begin += width) {
    const double* row = &x[begin];
    if (std::all_of(row, row + width, [](double value) { return value == -infinity; })) continue;
    const double largest = *std::max_element(row, row + width);
    long double sum = 0;
    for (std::int64_t i = 0; i < width; ++i) sum += out[begin + i] = std::exp(row[i] - largest);
    for (std::int64_t i = 0; i < width; ++i) out[begin + i] /= static_cast<double>(sum);
  }
  return out;
}

Values softmax_backward(const Values& y, const Values& dy, std::int64_t width) {
  Values dx(y.size());
  for (size_t begin = 0; begin < y.size(); begin += width) {
    const double dot = std::inner_product(&y[begin], &y[begin] + width, &dy[begin], 0.0);
    for (size_t i = begin; i < begin + width; ++i) dx[i] = y[i] * (dy[i] - dot);
  }
  return dx;
}

Quantized quantize_rows(const Values& y, std::int64_t width, const Quantization& how) {
  return quantize(y, width, how, [&](double largest) {
    const double scale = round_to(Format::f32, largest / limits_of(how.format).largest);
    return scale == 0 ? 1 : scale;
  });
}

Quantized quantize_groups(const Values& x, std::int64_t group_size, double eps, bool powers_of_two,
                          const Quantization& how) {
  return quantize(x, group_size, how, [&](double largest) {
    if (std::isnan(largest)) return largest;
    const double amount = std::max(largest, round_to(how.arithmetic, eps));
    const double ratio =
        round_to(how.arithmetic, std::max(amount / limits_of(how.format).largest, 1e-10));
    if (!powers_of_two) return round_to(Format::f32, ratio);
    if (ratio > 0x1p127) return not_a_number;
    const double below = std::ldexp(1.0, std::ilogb(ratio));
    return below == ratio ? below : 2 * below;
  });
}

std::vector<std::int32_t> pack_scales(const Values& scale, std::int64_t groups) {
  if (scale.empty()) return {};
  const auto rows = static_cast<std::int64_t>(scale.size()) / groups;
  const std::int64_t padded_rows = (rows + 3) / 4 * 4;
  std::vector<std::uint32_t> words(rows + (groups - 1) / 4 * padded_rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t group = 0; group < groups; ++group) {
      const double value = scale[row * groups + group];
      const std::uint32_t exponent = std::isnan(value) ? 255 : std::ilogb(value) + 127;
      words[group / 4 * padded_rows + row] |= exponent << (8 * (group % 4));
    }
  }
  return {words.begin(), words.end()};
}

Routing route(const std::vector<std::int32_t>& bucket, std::int64_t k, std::int64_t buckets) {
  const std::vector<std::int64_t> none(bucket.size(), -1);
  Routing routing{{0}, none, none, 0, k};
  std::vector<std::vector<std::int64_t>> members(buckets);
  for (size_t choice = 0; choice < bucket.size(); ++choice) {
    if (bucket[choice] >= buckets) {
      ++routing.out_of_range;
    } else if (bucket[choice] >= 0) {
      members[bucket[choice]].push_back(static_cast<std::int64_t>(choice));
    }
  }
  std::int64_t next = 0;
  for (const auto& choices : members) {
    for (const std::int64_t choice : choices) {
      routing.source[next] = choice / k;
      routing.slot[choice] = next++;
    }
    routing.offsets.push_back(next);
  }
  return routing;
}

Values dispatch(const Routing& routing, const Values& x, std::int64_t width) {
  Values grouped(routing.source.size() * width);
  for (std::int64_t slot = 0; slot < routing.offsets.back(); ++slot) {
    std::copy_n(x.begin() + routing.source[slot] * width, width, grouped.begin() + slot * width);
  }
  return grouped;
}

Values combine(const Routing& routing, const Values& grouped, const Values& weight,
               std::int64_t width) {
  Values out(routing.slot.size() / routing.k * width);
  for (size_t choice = 0; choice < routing.slot.size(); ++choice) {
    if (routing.slot[choice] < 0) continue;
    for (std::int64_t i = 0; i < width; ++i) {
      out[choice / routing.k * width + i] +=
          (weight.empty() ? 1 : weight[choice]) * grouped[routing.slot[choice] * width + i];
    }
  }
  return out;
}

}  // namespace dptab::reference
