#include "potential/tables/products.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/host_loop.hpp"

namespace dptab::potential::detail {
namespace {

/// Columns are left out in groups of this many, so that those of each function stay aligned.
constexpr int group = 4;

/// The largest value that each function of a basis has at a knot.
std::vector<double> amplitudes_of(const DescriptorTables& tables, int basis) {
  constexpr Index terms = TableData::coefficients_per_channel;
  std::vector<double> amplitudes(tables.first_function.back());
  for (const OctaveTable& table : tables.tables) {
    const int first = tables.first_function[table.part];
    for (Index row = 0; table.basis == basis && row < table.rows; ++row) {
      const double* values = &table.coefficients[row * tables.width * terms];
      for (int k = first;
           table.spans[row].weights.value > 0 && k < tables.first_function[table.part + 1]; ++k)
        amplitudes[k] = std::max(amplitudes[k], std::abs(values[(k - first) * terms]));
    }
  }
  return amplitudes;
}

/// Each pivot is the function that adds most to its direction. The weights that move away from it
/// then meet no larger terms than they did, and rounding does not grow.
void choose_pivots(const Basis& functions, const std::vector<double>& amplitudes,
                   Products& products) {
  const int axis = products.directions.width;
  // A function that is zero at every knot may still not be zero.
  const double least = 1e-6 * *std::max_element(amplitudes.begin(), amplitudes.end());
  std::vector<double> scaled;
  for (int k = 0; k < functions.size(); ++k) {
    for (int l = 0; l < axis; ++l)
      scaled.push_back(std::max(amplitudes[k], least) * functions[k][l]);
  }
  products.directions.vectors.clear();
  products.pivots = extend_to_hold(products.directions, std::move(scaled), 0);
  complete(products.directions);
}

/// Directions beyond the last pivot have no moments, so any function can lose those columns. Thus
/// every basis has as many.
std::vector<int> counts_of_columns(std::vector<int> pivots, int functions, int axis) {
  for (int k = 0; k < functions; ++k) {
    if (std::find(pivots.begin(), pivots.end(), k) == pivots.end()) pivots.push_back(k);
  }
  std::vector<int> counts(functions);
  for (int l = 0; l < functions; ++l) counts[pivots[l]] = std::min(round_up(l + 1, group), axis);
  return counts;
}

/// A first layer's weights for all products, as (functions, axis, outputs).
struct Weights {
  std::vector<double> values;
  int axis;
  int outputs;

  double* operator()(int k, int l) { return values.data() + (Index{k} * axis + l) * outputs; }

  void add(int k, int l, double factor, const double* from) {
    if (factor == 0) return;
    double* to = (*this)(k, l);
    DPTAB_SIMD
    for (int n = 0; n < outputs; ++n) to[n] += factor * from[n];
  }

  void turn(int k, const Basis& directions) {
    const std::vector<double> before((*this)(k, 0), (*this)(k + 1, 0));
    std::fill((*this)(k, 0), (*this)(k + 1, 0), 0);
    for (int l = 0; l < axis; ++l) {
      for (int m = 0; m < axis; ++m) add(k, l, directions[l][m], &before[Index{m} * outputs]);
    }
  }

  /// The sum over k of share(k, l) D[k, m] equals that of share(k, m) D[k, l]. Solved for
  /// D[pivot l, m], this names only columns that are kept or that later pivots pass on.
  void pass_on(int l, int m, const Products& products) {
    const auto share = [&](int k, int direction) {
      return products.shares[Index{k} * axis + direction];
    };
    const int pivot = products.pivots[l];
    const std::vector<double> moved((*this)(pivot, m), (*this)(pivot, m + 1));
    for (int k = 0; k + 1 < static_cast<int>(products.first_column.size()); ++k) {
      add(k, l, share(k, m) / share(pivot, l), moved.data());
      add(k, m, -share(k, l) / share(pivot, l), moved.data());
    }
  }
};

}  // namespace

std::vector<Products> products_of(const Model& model, const Descriptor& d,
                                  const DescriptorTables& tables) {
  if (!traits_of(d).has_axis) return {};
  const int axis = d.axis_neuron;
  const int functions = tables.first_function.back();
  const bool keeps_all = !traits_of(d).reduces_columns || needs_the_channels(model) ||
                         axis % group != 0 || axis == group;
  std::vector<Products> all;
  for (const Basis& basis : tables.functions) {
    Products products{Basis::identity(axis), {}, std::vector<double>(Index{functions} * axis), {0}};
    std::vector<int> counts(functions, axis);
    if (!keeps_all) {
      choose_pivots(basis, amplitudes_of(tables, static_cast<int>(all.size())), products);
      counts = counts_of_columns(products.pivots, functions, axis);
    }
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(products.first_column));
    for (int k = 0; k < functions; ++k)
      products.directions.project(basis[k], &products.shares[Index{k} * axis]);
    all.push_back(std::move(products));
  }
  return all;
}

std::vector<double> weights_for(const Products& products, std::vector<double> weights,
                                int outputs) {
  const std::vector<int>& first = products.first_column;
  const auto functions = static_cast<int>(first.size()) - 1;
  Weights all{std::move(weights), products.directions.width, outputs};
  for (int k = 0; k < functions; ++k) all.turn(k, products.directions);
  for (int l = 0; l < static_cast<int>(products.pivots.size()); ++l) {
    for (int m = round_up(l + 1, group); m < all.axis; ++m) all.pass_on(l, m, products);
  }
  std::vector<double> kept;
  kept.reserve(Index{first.back()} * outputs);
  for (int k = 0; k < functions; ++k)
    kept.insert(kept.end(), all(k, 0), all(k, first[k + 1] - first[k]));
  return kept;
}

}  // namespace dptab::potential::detail
