#pragma once

// What `Potential` works out on the host.

#include <dptab/potential/potential.hpp>
#include <dptab/table/table_data.hpp>

#include "table/basis.hpp"

namespace dptab::potential::detail {

/// The kernels take a table's functions in slices of this many.
inline constexpr int axis_slice = 16;
inline constexpr int sum_slice = 8;

/// What fits the tabulated kernels' scratch.
inline constexpr int max_tabulated_channels = 512;
inline constexpr int max_tabulated_sum_slots = 768;

/// The embedding networks of one descriptor, as tables of the functions of one basis.
struct DescriptorTables {
  dptab::detail::Basis basis;
  std::vector<TableData> tables;  ///< on one grid, and padded to whole slices
  std::vector<int> table_of;      ///< for each network, or -1
  TableReport report;
};

struct Plan {
  std::shared_ptr<const Model> model;
  Options options;
  Report report;
  std::vector<DescriptorTables> tables;  ///< none for the exact evaluation
  /// Of each fitting net, for inputs made of the tables' functions.
  std::vector<Layer> first_layers;
};

/// Why a model cannot use tables, or nothing.
std::string obstacle_to_tables(const Model& model);

/// Tables for pairs from `distance` up, whose values and slopes are right to about `tolerance`.
std::optional<DescriptorTables> tabulate(const Model& model, const Descriptor& d, double distance,
                                         double tolerance);

/// `layer` with the tables' bases multiplied into its weights.
Layer fold(const Model& model, const std::vector<DescriptorTables>& tables, const Layer& layer);

}  // namespace dptab::potential::detail
