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

}  // namespace dptab::potential::detail
