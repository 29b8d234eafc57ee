#include "cli/case.hpp"

#include <algorithm>

namespace dptab::cli {

Case::Case(io::Group group, const Settings& settings, ResultSink& sink)
    : group_(std::move(group)), kind_(group_.text("kind")), settings_(settings), sink_(sink) {}

io::Extents Case::shape_of(const std::string& name, std::size_t rank,
                           const std::string& axes) const {
  io::Extents shape = group_.describe(name).shape;
  if (shape.size() != rank) {
    throw Error(group_.where(name) + ": expected shape " + axes + ", got " + io::to_text(shape));
  }
  return shape;
}

void Case::require_shape(const std::string& name, const io::Extents& expected) const {
  const io::Extents shape = group_.describe(name).shape;
  if (shape != expected) {
    throw Error(group_.where(name) + ": expected shape " + io::to_text(expected) + ", got " +
                io::to_text(shape));
  }
}

bool Case::has_option(const std::string& attribute) const {
  if (group_.has_attribute(attribute)) return true;
  // Falling back to the default would silently ignore what the file's author meant.
  if (group_.has(attribute)) {
    throw Error(group_.where(attribute) + ": must be an attribute of the group, not a dataset");
  }
  return false;
}

bool Case::flag(const std::string& attribute, bool otherwise) const {
  return has_option(attribute) ? group_.flag(attribute) : otherwise;
}

double Case::number(const std::string& attribute, double otherwise) const {
  return has_option(attribute) ? group_.number(attribute) : otherwise;
}

std::string Case::text(const std::string& attribute, const std::string& otherwise) const {
  return has_option(attribute) ? group_.text(attribute) : otherwise;
}

bool Case::has_pass(const Names& inputs, const Names& results) const {
  const auto is_there = [&](const std::string& name) { return group_.has(name); };
  const auto missing = std::find_if_not(inputs.begin(), inputs.end(), is_there);
  if (missing == inputs.end()) return true;
  const auto present = std::find_if(inputs.begin(), inputs.end(), is_there);
  if (present != inputs.end()) {
    throw Error(group_.where(*missing) + ": the dataset is missing, and " + *present + " needs it");
  }
  for (const std::string& result : results) {
    if (is_there(result)) sink_.cannot_compute(*this, result, *missing);
  }
  return false;
}

bool Case::any_narrow(const Names& names) const {
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    if (!group_.has(name)) return false;
    const io::Type type = group_.describe(name).type;
    return io::is_floating(type) && type != io::Type::f64;
  });
}

}  // namespace dptab::cli
