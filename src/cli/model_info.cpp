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

Rows model_rows(const potential::Model& model) {
  Rows rows;
  if (!model.origin.empty()) rows.push_back({"format", model.origin});
  rows.push_back({"types", model.has_type_names
                               ? listed(model.type_map)
                               : concat(model.types(), ", without names; see --type-map")});
  rows.push_back({"cutoff", concat(model.cutoff(), " Å")});
  for (const potential::Descriptor& d : model.descriptors) {
    const std::string smoothing =
        d.rcut_smth < d.rcut ? concat("rcut_smth ", d.rcut_smth, " Å") : "a hard cutoff";
    rows.push_back({"descriptor", concat(name_of(d.kind), ", rcut ", d.rcut, " Å, ", smoothing,
                                         ", sel ", listed(d.sel))});
    if (d.divisor) rows.push_back({"  trained with", concat("a sel that sums to ", *d.divisor)});
    const std::string axis = d.axis_neuron > 0 ? concat(", axis_neuron ", d.axis_neuron) : "";
    rows.push_back({"  embedding", describe(d.embeddings) + axis});
    add_exclusions(rows, "  excludes", model, d.exclude_types);
  }
  rows.push_back({"beyond sel", model.truncation == potential::Truncation::nearest_by_type
                                    ? "keeps the nearest of each type, as TensorFlow does"
                                    : "keeps the nearest of all types, as PyTorch does"});
  rows.push_back({"fitting", describe(model.fitting.nets)});
  if (model.fparams() > 0) {
    const std::vector<double>& fallback = model.fitting.default_fparam;
    rows.push_back({"fparam", counted(model.fparams(), "value") +
                                  (fallback.empty() ? "" : ", by default " + listed(fallback))});
  }
  if (model.aparams() > 0)
    rows.push_back({"aparam", counted(model.aparams(), "value") + " for each atom"});
  add_types(rows, "atom_ener for", model, model.fitting.vacuum_types);
  add_types(rows, "excluded types", model, model.atom_exclude_types);
  add_exclusions(rows, "excluded pairs", model, model.pair_exclude_types);
  if (model.min_nbor_dist) {
    rows.push_back(
        {"closest pair", concat(std::setprecision(3), *model.min_nbor_dist, " Å in training")});
  }
  return rows;
}

void add_tables(Rows& rows, const potential::Potential& potential) {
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
  rows.push_back({"tolerance", brief(potential.options().tolerance, " eV/Å")});
  rows.push_back({"measured error",
                  brief(report.force_error, " eV/Å in forces, ", report.energy_error,
                        " eV in atomic energies (", mixed ? "mixed" : "f64", ", with a margin)")});
}

}  // namespace

ExitCode describe_model(const std::string& path, const io::ModelOptions& reading,
                        const potential::Options& options) {
  potential::Model model = io::read_model(path, reading);
  for (const std::string& text : model.notes) note(path + ": " + text);
  Rows rows = model_rows(model);
  try {
    start_kokkos();
  } catch (const Error& no_device) {
    rows.push_back({"tables", concat("not built: ", no_device.what())});
    print_table(rows);
    return success;
  }
  add_tables(rows, potential::Potential(std::move(model), options));
  print_table(rows);
  return success;
}

}  // namespace dptab::cli
