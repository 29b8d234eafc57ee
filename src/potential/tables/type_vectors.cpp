#include "potential/tables/type_vectors.hpp"

#include <algorithm>

#include "potential/dense/jet.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

std::vector<double> type_vectors(const Descriptor& d, int types) {
  std::vector<double> vectors;
  for (int type = 0; type < types; ++type) {
    std::vector<double> one_hot(types);
    one_hot[type] = 1;
    const std::vector<double> vector = values_at(d.type_embedding, one_hot);
    vectors.insert(vectors.end(), vector.begin(), vector.end());
  }
  vectors.resize(vectors.size() + output_width(d.type_embedding));
  return vectors;
}

TypePairs::TypePairs(const Descriptor& d, int types)
    : d_(d), types_(types), vectors_(type_vectors(d, types)) {}

std::vector<double> TypePairs::inputs(int first, int second) const {
  const long width = output_width(d_.type_embedding);
  if (!traits_of(d_).embeds_pairs) std::swap(first, second);
  std::vector<double> both;
  for (const long type : {first, second})
    both.insert(both.end(), vectors_.begin() + type * width, vectors_.begin() + (type + 1) * width);
  both.resize(type_inputs(d_));
  return both;
}

std::vector<double> TypePairs::strip(int first, int second) const {
  if (d_.strip_values.empty()) return values_at(d_.strip, inputs(first, second));
  const long width = channels(d_);
  const long columns = static_cast<long>(d_.strip_values.size()) / (types_ * width);
  if (first == types_ || second == columns) return std::vector<double>(width);
  const auto row = d_.strip_values.begin() + (first * columns + second) * width;
  return {row, row + width};
}

std::vector<double> strip_values(const Descriptor& d, int types, int count, int stride,
                                 const TypeSet& in_use) {
  const TypePairs pairs(d, types);
  std::vector<double> all(static_cast<std::size_t>(count) * count * stride);
  // Padding may have no type, type 0, or that of any block.
  const auto occurs = [&](int type) {
    return in_use.empty() || type == types || type == 0 || traits_of(d).slots_by_type ||
           in_use[type];
  };
  for (int pair = 0; pair < count * count; ++pair) {
    if (!occurs(pair / count) || !occurs(pair % count)) continue;
    const std::vector<double> values = pairs.strip(pair / count, pair % count);
    std::copy(values.begin(), values.end(), all.begin() + long{pair} * stride);
  }
  return all;
}

}  // namespace dptab::potential::detail
