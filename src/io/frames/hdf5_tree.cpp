// An HDF5 file as a tree of arrays.

#include <algorithm>
#include <dptab/io/file.hpp>

#include "io/cases/case_format.hpp"
#include "io/frames/array_group.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

bool is_unit_attribute(const std::string& name) {
  return lower_case(name) == "unit" || lower_case(name) == "units";
}

/// Each quantity of a group `units`, and then its unit.
std::vector<std::string> listed_units(const Group& units) {
  std::vector<std::string> words;
  for (const std::string& name : units.attributes()) {
    words.insert(words.end(), {name, joined(units.texts(name), "")});
  }
  for (const std::string& name : units.datasets()) {
    words.insert(words.end(), {name, joined(units.strings(name), "")});
  }
  return words;
}

/// Whether the sorted members of a group are those of a frame as we write it.
bool are_one_frame(const std::vector<std::string>& members) {
  static const std::set<std::string> ours{
      "aparam", "atom_energy", "atom_tensor", "atom_virial", "box",  "coord", "energy",
      "force",  "fparam",      "pbc",         "tensor",      "type", "virial"};
  const auto has = [&](const char* name) {
    return std::binary_search(members.begin(), members.end(), name);
  };
  return has("coord") && has("type") &&
         std::includes(ours.begin(), ours.end(), members.begin(), members.end());
}

class Hdf5Group : public ArrayGroup {
 public:
  Hdf5Group(const File& file, const std::string& name,
            const std::function<bool(const std::string&)>& is_group)
      : group_(file.group(name)) {
    std::vector<std::string> children;
    for (const std::string& member : group_.members()) {
      if (!is_group(join(name, member))) {
        add_array(member);
      } else if (member == "units") {
        add_array(member);
        units_ = file.group(join(name, member));
      } else if (field_resembling(member)) {
        children.push_back(member);
      }
    }
    for (const std::string& attribute : group_.attributes()) add_array(attribute, true);
    if (!is_frame()) return;
    // A group such as H5MD's box must be refused, and not be overlooked.
    for (const std::string& child : children) add_array(child);
    for (const char* dataset : {"coord", "type", "box"}) {
      if (stores(dataset)) adopt_attributes(dataset);
    }
  }

  std::string where(const std::string& name) const override {
    return is_attribute(name) ? group_.where(owner(name)) + ": attribute " + name
                              : group_.where(name);
  }

  Extents shape(const std::string& name) const override {
    if (const auto known = shapes_.find(name); known != shapes_.end()) return known->second;
    const Extents found =
        is_attribute(name) ? group_.numbers(name, owner(name)).shape : group_.describe(name).shape;
    return shapes_[name] = found;
  }

  std::vector<double> rows(const std::string& name, std::int64_t first,
                           std::int64_t count) const override {
    const Extents extents = shape(name);
    const bool whole = extents.empty() || count == extents[0];
    if (!is_attribute(name)) {
      return (whole ? group_.read(name) : group_.read_rows(name, first, count)).values;
    }
    if (!whole) throw Error(where(name) + ": is too long for an attribute; make it a dataset");
    return group_.numbers(name, owner(name)).values;
  }

  std::vector<std::string> words(const std::string& name) const override {
    if (name == "units" && units_) return listed_units(*units_);
    return is_attribute(name) ? group_.texts(name, owner(name)) : group_.strings(name);
  }

  std::string unit_of(const std::string& name) const override {
    if (!stores(name)) return "";
    for (const std::string& attribute : group_.attributes(name)) {
      if (is_unit_attribute(attribute)) return joined(group_.texts(attribute, name), " ");
    }
    return "";
  }

 private:
  bool is_attribute(const std::string& name) const { return has(name) && !stores(name); }

  /// Fields also hang on the datasets that they describe, as pbc on box.
  void adopt_attributes(const std::string& dataset) {
    for (const std::string& name : group_.attributes(dataset)) {
      if (has(name) || is_unit_attribute(name) || !field_resembling(name)) continue;
      add_array(name, true);
      owners_[name] = dataset;
    }
  }

  /// The dataset that has this attribute, or "" for the group.
  std::string owner(const std::string& attribute) const {
    const auto found = owners_.find(attribute);
    return found == owners_.end() ? "" : found->second;
  }

  Group group_;
  std::optional<Group> units_;
  std::map<std::string, std::string> owners_;
  mutable std::map<std::string, Extents> shapes_;  ///< since each question opens the dataset
};

class Hdf5Tree : public ArrayTree {
 public:
  Hdf5Tree(const std::string& path, const std::string& top) : file_(path) {
    const Group root = file_.group();
    if (root.has_attribute(format_attribute)) {
      require_frames_version(path, root.number(format_attribute));
    }
    const auto is_leaf = [&](const std::string& group, const std::vector<std::string>& members) {
      // Below a system, a group named as a set is one, whatever it holds.
      if (group.find("/set.") != group.npos || !are_one_frame(members)) return false;
      frames.push_back(group);
      return true;
    };
    Contents contents = file_.contents(top, is_leaf);
    if (!contents.broken_links.empty()) {
      throw Error(concat(path, ": ", contents.broken_links.front(),
                         ": the link's target is missing, and may hold frames"));
    }
    files = std::move(contents.files);
    groups = std::move(contents.groups);
    paths_ = groups;
    paths_.insert(paths_.end(), frames.begin(), frames.end());
    std::sort(paths_.begin(), paths_.end());
    lack_of_frames = concat(root.has_attribute("json") ? "is a model, and " : "",
                            "holds no frames: neither groups with coord and type, nor dpdata's "
                            "type.raw and set.*/coord.npy");
  }

 private:
  std::shared_ptr<ArrayGroup> open_alone(const std::string& path) const override {
    auto group = std::make_shared<Hdf5Group>(file_, path, [&](const std::string& member) {
      return std::binary_search(paths_.begin(), paths_.end(), member);
    });
    group->system_name = group->is_system() ? file_.path() + "#" + path : file_.path();
    return group;
  }

  File file_;
  std::vector<std::string> paths_;  ///< of all groups, sorted
};

}  // namespace

std::unique_ptr<ArrayTree> open_hdf5_tree(const std::string& path, const std::string& root) {
  return std::make_unique<Hdf5Tree>(path, root);
}

}  // namespace dptab::io::detail
