#include <algorithm>
#include <dptab/io/model.hpp>
#include <iomanip>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using Rows = std::vector<std::vector<std::string>>;

template <class T>
std::string listed(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += concat(text.empty() ? "" : " ", value);
  return text;
}

/// Such as "2 networks 1-25-50-100, tanh".
std::string describe(const std::vector<potential::Network>& networks) {
  const auto is_used = [](const potential::Network& network) {
    return !network.layers.empty() || network.table;
  };
  const auto first = std::find_if(networks.begin(), networks.end(), is_used);
  if (first == networks.end()) return "no network";
  const std::size_t used = std::count_if(first, networks.end(), is_used);
  if (first->table) {
    return concat(counted(used, "stored table"), " of ", first->table->channels, " channels");
  }
  std::string text = concat(counted(used, "network"), ' ', first->layers.front().inputs);
  for (const potential::Layer& layer : first->layers) text += concat('-', layer.outputs);
  return concat(text, ", ", name_of(first->layers.front().activation));
}

void add_exclusions(Rows& rows, const char* label, const potential::Model& model,
                    const std::vector<potential::TypePair>& pairs) {
  std::vector<std::string> names;
  for (const auto& [t, u] : pairs) names.push_back(model.type_map[t] + "-" + model.type_map[u]);
  if (!names.empty()) rows.push_back({label, listed(names)});
}

void add_types(Rows& rows, const char* label, const potential::Model& model,
               const std::vector<int>& types) {
  std::vector<std::string> names;
  for (const int type : types) names.push_back(model.type_map[type]);
  if (!names.empty()) rows.push_back({label, listed(names)});
}

/// Such as "2 layers of width 128, smooth, weighted by angle".
std::string describe(const potential::Attention& attention, bool smooth) {
  return concat(counted(attention.layers.size(), "layer"), " of width ",
                attention.layers.front().query.outputs, smooth ? ", smooth" : ", not smooth",
                attention.dotr ? ", weighted by angle" : "",
                attention.mask_diagonal ? ", without the diagonal" : "");
}

void add_descriptor(Rows& rows, const potential::Model& model, const potential::Descriptor& d) {
  const std::string smoothing =
      d.rcut_smth < d.rcut ? concat("rcut_smth ", d.rcut_smth, " Å") : "a hard cutoff";
  rows.push_back({"descriptor", concat(name_of(d.kind), ", rcut ", d.rcut, " Å, ", smoothing,
                                       ", sel ", listed(d.sel))});
  if (d.divisor) rows.push_back({"  trained with", concat("a sel that sums to ", *d.divisor)});
  const std::string axis = d.axis_neuron > 0 ? concat(", axis_neuron ", d.axis_neuron) : "";
  rows.push_back({"  embedding", describe(d.embeddings) + axis});
  if (!d.type_embedding.layers.empty()) {
    const bool strips = !d.strip.layers.empty() || !d.strip_values.empty();
    rows.push_back(
        {"  type vectors", concat(counted(d.type_embedding.layers.back().outputs, "value"),
                                  strips ? ", strip mode" : ", concat mode")});
  }
  if (!d.attention.layers.empty()) rows.push_back({"  attention", describe(d.attention, d.smooth)});
  add_exclusions(rows, "  excludes", model, d.exclude_types);
}

void add_pair_table(Rows& rows, const potential::Model& model, const potential::PairTable& table) {
  const std::size_t pairs = static_cast<std::size_t>(model.types()) * model.types();
  const std::size_t count = table.coefficients.size() / (4 * pairs);
  rows.push_back(
      {"pair table", concat(std::setprecision(6), counted(count, "row"), " from ", table.start,
                            " to ", table.start + table.step * static_cast<double>(count), " Å")});
  if (model.descriptors.empty()) return;
  rows.push_back({"  switch", concat(std::setprecision(6), "the table below ", table.switch_start,
                                     " Å, the networks above ", table.switch_end, " Å")});
}

/// What the model computes with. A member of a linear model has the same rows, indented.
void add_parts(Rows& rows, const potential::Model& model) {
  for (const potential::Member& member : model.members) {
    rows.push_back({"member", concat(std::setprecision(6), "weight ", member.weight)});
    const std::size_t first = rows.size();
    add_parts(rows, member.model);
    for (std::size_t i = first; i < rows.size(); ++i) rows[i][0].insert(0, "  ");
  }
  for (const potential::Descriptor& each : model.descriptors) add_descriptor(rows, model, each);
  if (!model.descriptors.empty()) {
    rows.push_back({"beyond sel", model.truncation == potential::Truncation::nearest_by_type
                                      ? "keeps the nearest of each type, as TensorFlow does"
                                      : "keeps the nearest of all types, as PyTorch does"});
    rows.push_back({"fitting", describe(model.fitting.nets)});
  }
  if (model.pair_table) add_pair_table(rows, model, *model.pair_table);
  add_types(rows, "atom_ener for", model, model.fitting.vacuum_types);
  add_types(rows, "excluded types", model, model.atom_exclude_types);
  add_exclusions(rows, "excluded pairs", model, model.pair_exclude_types);
}

Rows model_rows(const potential::Model& model) {
  Rows rows;
  if (!model.origin.empty()) rows.push_back({"format", model.origin});
  rows.push_back({"types", model.has_type_names
                               ? listed(model.type_map)
                               : concat(model.types(), ", without names; see --type-map")});
  if (model.property() != potential::Property::energy) {
    rows.push_back({"predicts", name_of(model.property())});
    add_types(rows, "  for", model, model.selected_types());
  }
  rows.push_back({"cutoff", concat(model.cutoff(), " Å")});
  add_parts(rows, model);
  if (model.fparams() > 0) {
    const std::vector<double> fallback = model.default_fparam();
    rows.push_back({"fparam", counted(model.fparams(), "value") +
                                  (fallback.empty() ? "" : ", by default " + listed(fallback))});
  }
  if (model.aparams() > 0) {
    rows.push_back({"aparam", counted(model.aparams(), "value") + " for each atom"});
  }
  if (model.min_nbor_dist) {
    rows.push_back(
        {"closest pair", concat(std::setprecision(3), *model.min_nbor_dist, " Å in training")});
  }
  return rows;
}

void add_tables(Rows& rows, const potential::Potential& potential) {
  if (potential.awaits_types())
    rows.push_back({"tables for", "the types that a run has; what follows is for all types"});
  const potential::Report& report = potential.report();
  if (report.tables.empty()) {
    rows.push_back({"tables", "none: " + report.why_exact});
    return;
  }
  const auto brief = [](const auto&... parts) { return concat(std::setprecision(3), parts...); };
  for (std::size_t i = 0; i < report.tables.size(); ++i) {
    const potential::TableReport& table = report.tables[i];
    rows.push_back(
        {"tables", brief(name_of(table.kind), ": ", table.tables, " of up to ", table.rows,
                         " rows, ", table.functions, " functions for ", table.channels,
                         " channels, ", (table.bytes + 999) / 1000, " kB")});
    rows.push_back({"  steps", brief(table.fine_step, " to ", table.coarse_step)});
    rows.push_back(
        {"  error", brief(table.value_error, " in value, ", table.slope_error, " in slope")});
  }
  const bool mixed = potential.options().precision == potential::Precision::mixed;
  rows.push_back({"tables reach", brief("down to ", report.table_distance,
                                        " Å; closer atoms are evaluated exactly")});
  const bool is_energy = potential.model().property() == potential::Property::energy;
  rows.push_back({"tolerance", brief(potential.options().tolerance, is_energy ? " eV/Å" : "")});
  const std::string errors = is_energy ? brief(report.force_error, " eV/Å in forces, ",
                                               report.energy_error, " eV in atomic energies")
                                       : brief(report.energy_error, " in an atom's tensor");
  rows.push_back({"measured error", errors + (mixed ? " (mixed" : " (f64") + ", with a margin)"});
}

std::vector<std::int32_t> types_named(const potential::Model& model,
                                      const std::vector<std::string>& names) {
  std::vector<std::int32_t> types;
  for (const std::string& name : names) {
    const auto found = std::find(model.type_map.begin(), model.type_map.end(), name);
    if (found == model.type_map.end()) throw Error("--types: the model has no type " + name);
    types.push_back(static_cast<std::int32_t>(found - model.type_map.begin()));
  }
  return types;
}

}  // namespace

ExitCode describe_model(const std::string& path, const io::ModelOptions& reading,
                        const potential::Options& options, const std::vector<std::string>& in_use) {
  potential::Model model = io::read_model(path, reading);
  for (const std::string& text : model.notes) note(path + ": " + text);
  const std::vector<std::int32_t> types = types_named(model, in_use);
  Rows rows = model_rows(model);
  try {
    start_kokkos();
  } catch (const DeviceError& no_device) {
    rows.push_back({"tables", concat("not built: ", no_device.what())});
    print_table(rows);
    return success;
  }
  const potential::Potential potential(std::move(model), options);
  if (!types.empty()) potential.expect_types(types);
  // The tables of all pairs of 118 elements would take minutes, and no run has them.
  constexpr int most_types = 8;
  if (potential.awaits_types() && potential.model().types() > most_types) {
    rows.push_back({"tables", "built for the types in use; name some with --types"});
  } else {
    add_tables(rows, potential);
  }
  print_table(rows);
  return success;
}

}  // namespace dptab::cli
