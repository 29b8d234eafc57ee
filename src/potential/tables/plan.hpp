#pragma once

// What `Potential` works out on the host.

#include <dptab/potential/potential.hpp>
#include <dptab/table/table_data.hpp>

#include "potential/model/from_core.hpp"
#include "potential/tables/contents.hpp"
#include "potential/tables/inputs.hpp"
#include "potential/tables/octave_grid.hpp"
#include "table/basis.hpp"

namespace dptab::potential::detail {

/// The kernels take a table's functions in slices of this many: those of descriptors with an axis,
/// and those of the others.
inline constexpr int axis_slice = 16;
inline constexpr int sum_slice = 8;

inline constexpr Index max_table_rows = 20000;
inline constexpr std::size_t max_tables = 1100;  ///< of a descriptor: all pairs of 32 types
inline constexpr Index max_table_bytes = Index{1} << 29;  ///< of all of a descriptor's tables

/// The most that fit the tabulated kernels' scratch.
inline constexpr int max_tabulated_channels = 256;
inline constexpr int max_tabulated_sum_slots = 768;

/// What is known of a row of a one-sided table, beside its coefficients.
struct RowSpan {
  double length;
  ErrorWeights weights;  ///< zero beyond the range of the inputs
};

/// The table of one `TableContent`.
struct OctaveTable {
  double origin = 0;
  std::vector<GridCell> cells;  ///< of one side, or of both
  Index rows = 0;
  std::vector<double> coefficients;  ///< (rows, channels or functions, 6)
  std::vector<RowSpan> spans;
  int basis = 0;  ///< in `DescriptorTables::functions`
  int part = 0;
  /// For each row, how many leading functions are not zero in it. Empty if that is not known.
  std::vector<std::uint16_t> row_functions;
};

/// The products of each function's moments with those of the axis, which are the columns of a
/// descriptor with an axis. Those that follow from the others are left out.
struct Products {
  Basis directions;  ///< among the axis channels
  /// Direction l has no share of the functions `pivots[j]` with j < l.
  std::vector<int> pivots;
  std::vector<double> shares;  ///< (functions, axis): of each function in each direction
  /// (functions + 1): where each function's columns start. They are for the first directions.
  std::vector<int> first_column;
};

/// The embedding networks of one descriptor, as tables of a few functions. There is a basis for all
/// centres or for each type of centre. It serves all slots, or each block of slots is a part with
/// functions of its own.
struct DescriptorTables {
  OctaveGrid grid{};
  std::vector<OctaveTable> tables;
  int width = 0;                    ///< the functions of each table, padded to whole slices
  std::vector<int> table_of;        ///< as `TableContents` has it
  std::vector<int> first_function;  ///< (parts + 1)
  /// The channels that each function of all parts stands for: for all centres, or for each type.
  std::vector<Basis> functions;
  bool may_turn = false;  ///< any other orthonormal functions of the same span would serve too
  std::vector<Products> products;  ///< for each of `functions`, if the descriptor has an axis
  bool gated = false;              ///< the kernels must multiply the functions by 1 + gate * strip
  TableReport report;
  bool from_float32 =
      false;  ///< the stored tables behind these are too noisy to refine them further
};

/// How the embedding networks are evaluated.
enum class Method {
  tables,
  products,  ///< as they are, by matrix products over a chunk's slots
  plain,     ///< as they are, atom by atom: the reference, and the form that reads stored tables
};

class PlansByTypes;
class SummedReport;

/// A member of a linear model, ready to run.
struct LinearTerm {
  Potential potential;
  double weight;
  std::vector<std::int32_t> types;  ///< its own for each of the whole's, or empty if the same

  /// Its own for each of `given`, of which the negative ones stay.
  std::vector<std::int32_t> types_for(std::vector<std::int32_t> given) const {
    for (std::int32_t& type : given) type = type < 0 || types.empty() ? type : types[type];
    return given;
  }
};

struct Plan {
  std::shared_ptr<const Model> model;
  Options options;
  Report report;
  Method method = Method::plain;
  std::vector<DescriptorTables> tables;  ///< one for each descriptor, with `Method::tables`
  /// Of each fitting net, for inputs made of the tables' functions; empty if no type in use has it.
  /// If each type of centre has its own basis, each has its own layer too.
  std::vector<Layer> first_layers;
  TypeSet in_use{};  ///< the only types that the plan serves, or empty for all
  /// If set, this plan has no tables, and those come from here once the types are known.
  std::shared_ptr<PlansByTypes> by_types{};
  std::vector<LinearTerm> terms{};  ///< of a linear model, which has nothing else here
  std::shared_ptr<SummedReport> report_of_terms{};

  /// The fitting nets as they run: one for all types, or one for each.
  std::size_t fitting_nets() const {
    return method == Method::tables ? first_layers.size() : model->fitting.nets.size();
  }
};

/// Returns why a model cannot use tables, or nothing.
std::string obstacle_to_tables(const Model& model);

/// The scope's distance, or as much more as keeps every input within the stored tables of a
/// compressed model: where those turn into straight lines they have a kink. Nothing if none does.
std::optional<double> within_stored_tables(const Model& model, const TableScope& scope);

/// Tables whose errors, weighted as `ErrorWeights` says, are about `tolerance`. Nothing if they
/// would be too large, or if a gate that is folded into them leaves as many functions as channels.
std::optional<DescriptorTables> tabulate(const Model& model, const Descriptor& d,
                                         const TableScope& scope, double tolerance);

/// A skip in the first fitting layer passes each column on, so the columns must stay as they are.
bool needs_the_channels(const Model& model);

/// Whether it is worth looking for a few functions that stand for the channels of these tables.
bool may_reduce(const Model& model, const Descriptor& d, const std::vector<TableContent>& contents);

/// Turns `result.tables` from channels into functions that give each table's weighted `samples` to
/// within `tolerance`, and fills in the fields that describe them. With no samples at all, the
/// functions are the channels.
void choose_basis(const Model& model, const Descriptor& d,
                  const std::vector<TableContent>& contents, double tolerance,
                  const std::vector<std::vector<double>>& samples, DescriptorTables& result);

/// `Plan::first_layers`: the tables' functions multiplied into the fitting nets' first weights.
std::vector<Layer> fold(const Model& model, const std::vector<DescriptorTables>& tables,
                        const TypeSet& in_use);

/// A valid model in the plain form, against which the others are measured.
Potential plain_potential(std::shared_ptr<const Model> model);

}  // namespace dptab::potential::detail
