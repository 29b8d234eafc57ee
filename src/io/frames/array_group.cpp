#include "io/frames/array_group.hpp"

#include <algorithm>

#include "io/frames/units.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {

std::optional<Field> field_resembling(const std::string& name) {
  static const std::map<std::string_view, Field> fields = [] {
    std::map<std::string_view, Field> all;
    const auto add = [&](Field field, std::string_view names) {
      for (const std::string_view each : split(names, " ")) all[each] = field;
    };
    add(Field::box, "box boxes boxvectors cell cells cellvectors unitcell lattice lattices");
    add(Field::box, "latticevectors latticematrix cellmatrix boxmatrix unitcellvectors");
    add(Field::box, "cellpar cellparameters celllengths cellsize unitcelllengths simulationcell");
    add(Field::box, "boxsize boxlength boxlengths boxbounds simulationbox");
    add(Field::periodicity, "pbc pbcs nopbc periodic periodicity isperiodic");
    add(Field::fparam, "fparam fparams");
    add(Field::aparam, "aparam aparams");
    add(Field::type_map, "typemap typenames atomnames elements species symbols");
    add(Field::real_atom_types, "realatomtypes realatomtype");
    return all;
  }();
  const std::string stem = lower_case(stem_of(name));
  if (Units::is_key(stem)) return Field::units;
  const auto found = fields.find(joined(split(stem, "_- "), ""));
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string stem_of(const std::string& name) {
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  const std::string suffix = lower_case(name.substr(dot));
  return suffix == ".npy" || suffix == ".raw" ? name.substr(0, dot) : name;
}

double count_of(const Extents& shape) {
  double count = 1;
  for (const std::int64_t extent : shape) count *= static_cast<double>(extent);
  return count;
}

void ArrayGroup::add_array(const std::string& name, bool is_attribute) {
  if (!arrays_.emplace(name, is_attribute).second) return;
  const std::string lower = lower_case(name);
  if (lower == name || spellings_.count(lower) == 0) spellings_[lower] = name;
  if (const std::optional<Field> field = field_resembling(name)) resembling_.emplace(*field, name);
}

std::string ArrayGroup::spelling_of(const std::string& lower_name) const {
  const auto found = spellings_.find(lower_name);
  return found == spellings_.end() ? "" : found->second;
}

std::vector<std::string> ArrayGroup::resembling(Field field) const {
  std::vector<std::string> names;
  const auto [first, end] = resembling_.equal_range(field);
  for (auto each = first; each != end; ++each) names.push_back(each->second);
  return names;
}

std::vector<std::string> ArrayGroup::names() const {
  std::vector<std::string> all;
  for (const auto& array : arrays_) all.push_back(array.first);
  return all;
}

std::vector<double> ArrayGroup::values(const std::string& name) const {
  const Extents extents = shape(name);
  return rows(name, 0, extents.empty() ? 1 : extents[0]);
}

std::shared_ptr<const ArrayGroup> ArrayTree::open(const std::string& path) {
  for (auto known = last_; known; known = known->parent) {
    if (known->path == path) return known;
  }
  const std::shared_ptr<ArrayGroup> group = open_alone(path);
  group->path = path;
  if (path != "/") group->parent = open(parent_of(path));
  return last_ = group;
}

}  // namespace dptab::io::detail
