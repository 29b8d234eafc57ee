#include <algorithm>
#include <cmath>
#include <map>

#include "potential/model/shapes.hpp"
#include "potential/model/stored_table.hpp"
#include "potential/tables/fit_rows.hpp"

namespace dptab::potential::detail {
namespace {

constexpr int terms = TableData::coefficients_per_channel;

bool has_kinks(const Network& network) {
  return std::any_of(network.layers.begin(), network.layers.end(), [](const Layer& layer) {
    return layer.activation == Activation::relu || layer.activation == Activation::relu6;
  });
}

/// The inputs over which a stored table is smooth. A step that does not divide its zone shifts the
/// rows of the zones after it.
InputRange smooth_range(const Descriptor& d, const StoredTable& table) {
  const double end = table_data_of(d, table).has_shifted_rows() ? table.upper : table.max;
  return {traits_of(d).embeds_pairs ? -end : table.lower, end};
}

}  // namespace

std::string obstacle_to_tables(const Model& model) {
  for (const Descriptor& d : model.descriptors) {
    if (!traits_of(d).can_tabulate) return std::string(name_of(d.kind)) + " has none";
    if (std::any_of(d.embeddings.begin(), d.embeddings.end(), has_kinks)) {
      return "no table can follow the kinks of relu in an embedding network";
    }
    if (statistics_vary_within_a_block(d, model.types())) {
      return "davg or dstd differ between the slots of one type";
    }
    if (channels(d) > max_tabulated_channels) {
      return "tables hold at most " + std::to_string(max_tabulated_channels) + " channels";
    }
    if (!traits_of(d).has_axis && slots(d) + model.types() > max_tabulated_sum_slots) {
      return "tables of se_r, se_e3 and se_e3_tebd serve at most " +
             std::to_string(max_tabulated_sum_slots) + " slots and types together";
    }
  }
  return {};
}

std::optional<double> within_stored_tables(const Model& model, const TableScope& scope) {
  double distance = scope.distance;
  for (const Descriptor& d : model.descriptors) {
    if (!has_stored_tables(d)) continue;
    std::map<int, InputRange> ranges;
    for (const TableContent& content : TableContents(d, scope).tables) {
      const std::optional<StoredTable>& table = d.embeddings[content.network].table;
      if (!table || content.uses.empty()) continue;
      if (ranges.count(content.network) == 0) ranges[content.network] = smooth_range(d, *table);
      const InputRange stored = ranges[content.network];
      for (;; distance *= 1.01) {
        const InputRange needed = EmbeddingInputs(d, content, distance).range();
        if (needed.lower >= stored.lower && needed.upper <= stored.upper) break;
        if (distance > d.rcut) return std::nullopt;
      }
    }
  }
  return distance;
}

std::optional<DescriptorTables> tabulate(const Model& model, const Descriptor& d,
                                         const TableScope& scope, double tolerance) {
  const int width = channels(d);
  TableContents contents(d, scope);
  if (contents.tables.size() > max_tables) return std::nullopt;
  DescriptorTables result;
  result.table_of = std::move(contents.table_of);
  result.gated = leaves_strip_to_kernels(d, scope);
  const bool folded = scope.folds_gates && can_fold_gate(d);
  // A gate that the kernels apply acts on each channel.
  const bool reducible = !result.gated && may_reduce(model, d, contents.tables);
  if (folded && !reducible) return std::nullopt;
  std::vector<EmbeddingInputs> inputs;
  double reach = 1;
  for (const TableContent& content : contents.tables) {
    const EmbeddingInputs& own = inputs.emplace_back(d, content, scope.distance);
    reach = std::max(reach, own.range().upper - own.origin());
  }
  if (!(reach < 1e30)) return std::nullopt;
  result.grid = OctaveGrid::reaching(reach * (1 + 1e-4));

  // A few more rows cost a step next to nothing, and each further function costs it much.
  RowWish wish{result.grid, traits_of(d).embeds_pairs, tolerance / 4, tolerance, 0};
  Index rows_left = max_table_bytes / ((width + axis_slice) * terms * Index{sizeof(double)});
  TableReport& report = result.report;
  report.fine_step = INFINITY;
  std::vector<std::vector<double>> samples;
  std::optional<TypePairs> pairs;
  if (traits_of(d).has_type_vector) pairs.emplace(d, model.types());
  // Long tables for each pair of types would be slower than one for all and a gate.
  const Index most_rows = folded ? max_table_rows / 10 : max_table_rows;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const EmbeddingSampler function(d, contents.tables[i], pairs);
    wish.max_rows = std::min(most_rows, rows_left) / (wish.two_sided ? 2 : 1);
    std::optional<FittedRows> fitted = fit_rows(function, inputs[i], wish);
    if (!fitted) return std::nullopt;
    rows_left -= fitted->table.rows;
    result.from_float32 = result.from_float32 || function.is_float32();
    report.rows = std::max(report.rows, fitted->table.rows);
    report.fine_step = std::min(report.fine_step, fitted->shortest_step);
    report.coarse_step = std::max(report.coarse_step, fitted->longest_step);
    report.value_error = std::max(report.value_error, fitted->value_error);
    report.slope_error = std::max(report.slope_error, fitted->slope_error);
    result.tables.push_back(std::move(fitted->table));
    if (reducible) samples.push_back(std::move(fitted->samples));
    report.tables += contents.tables[i].uses.empty() ? 0 : 1;
  }
  choose_basis(model, d, contents.tables, wish.basis_tolerance, samples, result);
  if (folded && result.first_function.back() == width) return std::nullopt;

  report.channels = width;
  report.functions = result.first_function.back();
  for (const OctaveTable& table : result.tables)
    report.bytes += table.coefficients.size() * sizeof(double);
  return result;
}

}  // namespace dptab::potential::detail
