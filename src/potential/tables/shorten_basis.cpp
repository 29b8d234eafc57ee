#include "potential/tables/shorten_basis.hpp"

#include <algorithm>

namespace dptab::potential::detail {

std::optional<DescriptorTables> with_shorter_basis(const DescriptorTables& tables, int slice) {
  constexpr int step = 4;  // keeps the rows of the fitting input aligned
  constexpr Index terms = TableData::coefficients_per_channel;
  const std::vector<int>& first = tables.first_function;
  const std::size_t parts = first.size() - 1;
  int widest = 0;
  for (std::size_t part = 0; part < parts; ++part)
    widest = std::max(widest, first[part + 1] - first[part]);
  if (widest <= step || widest == tables.report.channels) return std::nullopt;

  const int most = widest - step;
  DescriptorTables shorter = tables;
  for (Basis& basis : shorter.functions) basis.vectors.clear();
  for (std::size_t part = 0; part < parts; ++part) {
    const int count = std::min(most, first[part + 1] - first[part]);
    shorter.first_function[part + 1] = shorter.first_function[part] + count;
    for (std::size_t i = 0; i < tables.functions.size(); ++i) {
      const Basis& all = tables.functions[i];
      const auto begin = all.vectors.begin() + Index{first[part]} * all.width;
      std::vector<double>& kept = shorter.functions[i].vectors;
      kept.insert(kept.end(), begin, begin + Index{count} * all.width);
    }
  }
  shorter.width = round_up(most, slice);
  shorter.report.functions = shorter.first_function.back();
  shorter.report.bytes = 0;
  for (std::size_t i = 0; i < tables.tables.size(); ++i) {
    const OctaveTable& table = tables.tables[i];
    std::vector<double>& rows = shorter.tables[i].coefficients;
    rows.assign(table.rows * shorter.width * terms, 0);
    for (Index row = 0; row < table.rows; ++row) {
      std::copy_n(&table.coefficients[row * tables.width * terms], most * terms,
                  &rows[row * shorter.width * terms]);
    }
    shorter.report.bytes += rows.size() * sizeof(double);
  }
  return shorter;
}

bool is_in_use(const Basis& functions) {
  return std::any_of(functions.vectors.begin(), functions.vectors.end(),
                     [](double value) { return value != 0; });
}

DescriptorTables in_channels(const DescriptorTables& tables, int types) {
  constexpr Index terms = TableData::coefficients_per_channel;
  const int channels = tables.functions[0].width;
  DescriptorTables restored = tables;
  restored.functions = {Basis::identity(channels)};
  restored.products.clear();
  restored.first_function = {0, channels};
  restored.width = round_up(channels, axis_slice);
  std::vector<std::size_t> centres(tables.tables.size());
  for (std::size_t pair = 0; pair < tables.table_of.size(); ++pair)
    centres[tables.table_of[pair]] = pair / types % types;
  // Pairs that do not occur have table 0 too. It belongs to the first type in use.
  centres[0] = std::find_if(tables.functions.begin(), tables.functions.end(), is_in_use) -
               tables.functions.begin();
  for (std::size_t i = 0; i < tables.tables.size(); ++i) {
    const OctaveTable& table = tables.tables[i];
    const Basis& basis = tables.functions[centres[i] % tables.functions.size()];
    std::vector<double>& rows = restored.tables[i].coefficients;
    rows.assign(table.rows * restored.width * terms, 0);
    for (Index row = 0; row < table.rows; ++row) {
      for (int k = 0; k < basis.size(); ++k) {
        const double* from = &table.coefficients[(row * tables.width + k) * terms];
        double* to = &rows[row * restored.width * terms];
        for (int m = 0; m < channels; ++m) {
          for (int term = 0; term < terms; ++term) to[m * terms + term] += basis[k][m] * from[term];
        }
      }
    }
  }
  return restored;
}

}  // namespace dptab::potential::detail
