#include "lammps/models.hpp"

#include <algorithm>
#include <dptab/io/model.hpp>

#include "util/text.hpp"

namespace dptab::lammps {

using detail::concat;
using detail::joined;

namespace {

std::int32_t type_named(const std::string& name, const potential::Model& model,
                        const std::string& path) {
  if (name == "NULL") return potential::no_type;
  const std::vector<std::string>& known = model.type_map;
  const auto found = std::find(known.begin(), known.end(), name);
  if (found != known.end()) return static_cast<std::int32_t>(found - known.begin());
  if (model.has_type_names) {
    throw Error(concat(path, " has no element '", name, "', only ", joined(known, " ")));
  }
  throw Error(concat(path, " names no elements, so '", name, "' could be any of its ", known.size(),
                     " types. Write 'pair_coeff * *' to take them in order, or add 'type_map' and "
                     "their names in the model's order to pair_style"));
}

}  // namespace

void Models::add(const std::string& path, std::string_view bytes, const Settings& settings) {
  potential::Model read = io::parse_model(bytes, path, settings.model);
  potential::require_energy(path, read);
  potentials.emplace_back(std::move(read), settings.options);
  paths.push_back(path);
  const potential::Model& model = potentials.back().model();
  if (model.fparams() != first().fparams() || model.aparams() != first().aparams()) {
    throw Error(concat(path, " takes ", model.fparams(), " fparam and ", model.aparams(),
                       " aparam values, but ", paths[0], " takes ", first().fparams(), " and ",
                       first().aparams()));
  }
}

std::string Models::map_types(std::vector<std::string> names, int lammps_types) {
  const bool in_order = names.empty();
  if (in_order) names = first().type_map;
  const int named = static_cast<int>(names.size());
  names.resize(in_order ? lammps_types : std::max(named, lammps_types), "NULL");

  std::vector<std::vector<std::int32_t>> maps;
  for (std::size_t index = 0; index < potentials.size(); ++index) {
    const potential::Model& model = potentials[index].model();
    const bool by_number = in_order && !(model.has_type_names && first().has_type_names);
    if (by_number && model.types() != first().types()) {
      throw Error(concat(paths[index], " has ", model.types(), " types, but ", paths[0], " has ",
                         first().types()));
    }
    std::vector<std::int32_t>& map = maps.emplace_back(absent_type + 1, potential::no_type);
    for (const std::string& name : names) {
      map.push_back(type_named(name, by_number ? first() : model, paths[index]));
    }
    map.resize(lammps_types + 1);
  }
  types = std::move(maps);

  if (named == lammps_types) return "";
  names.resize(lammps_types);
  return concat(in_order ? "the model has " : "pair_coeff names ", named, " elements for ",
                lammps_types, " atom types, which are taken as: ", joined(names, " "));
}

double Models::cutoff() const {
  double largest = 0;
  for (const potential::Potential& each : potentials) {
    largest = std::max(largest, each.model().cutoff());
  }
  return largest * angstrom;
}

}  // namespace dptab::lammps
