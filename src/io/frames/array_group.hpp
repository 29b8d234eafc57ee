#pragma once

// HDF5 files and folders hold frames in the same layouts, so both are read as a tree of groups
// with named arrays.

#include <dptab/io/array.hpp>
#include <map>
#include <memory>
#include <set>

#include "io/frames/frame_source.hpp"

namespace dptab::io::detail {

/// The inputs that a frame can do without, so that a misnamed one would go unnoticed.
enum class Field { box, periodicity, fparam, aparam, type_map, real_atom_types, units };

/// A group of HDF5, whose attributes count as arrays, or a folder.
class ArrayGroup {
 public:
  virtual ~ArrayGroup() = default;

  /// Starts a message about an array, or about the group.
  virtual std::string where(const std::string& name) const = 0;
  virtual Extents shape(const std::string& name) const = 0;
  /// `count` entries of the first axis, from `first`; a scalar has one. Fastest in order.
  virtual std::vector<double> rows(const std::string& name, std::int64_t first,
                                   std::int64_t count) const = 0;
  virtual std::vector<std::string> words(const std::string& name) const = 0;
  /// What an array's own attribute says its unit is, or "".
  virtual std::string unit_of(const std::string& name) const = 0;

  bool has(const std::string& name) const { return arrays_.count(name) > 0; }
  /// As `has`, but not for an attribute.
  bool stores(const std::string& name) const { return has(name) && !arrays_.at(name); }
  bool is_frame() const { return stores("coord") || stores("type"); }
  bool is_system() const { return stores("type.raw"); }
  /// The array with this name in any letter case, or "".
  std::string spelling_of(const std::string& lower_name) const;
  /// The arrays whose names suggest that they hold `field`, be they our names or not.
  std::vector<std::string> resembling(Field field) const;
  std::vector<std::string> names() const;
  std::vector<double> values(const std::string& name) const;

  std::string path;         ///< from the root: "/" or "/water/set.000"
  std::string system_name;  ///< as `Frame::system`, if this is a system
  std::shared_ptr<const ArrayGroup> parent;

 protected:
  void add_array(const std::string& name, bool is_attribute = false);

 private:
  std::map<std::string, bool> arrays_;  ///< whether each is an attribute
  std::map<std::string, std::string> spellings_;
  std::multimap<Field, std::string> resembling_;
};

class ArrayTree {
 public:
  virtual ~ArrayTree() = default;

  /// With its parents, which the next call shares as far as it can.
  std::shared_ptr<const ArrayGroup> open(const std::string& path);

  std::vector<std::string> groups;  ///< parents first
  std::vector<std::string> frames;  ///< further groups, which are known to be single frames
  std::vector<std::string> files;
  std::string lack_of_frames;  ///< the cause for a message, if the tree has none

 private:
  virtual std::shared_ptr<ArrayGroup> open_alone(const std::string& path) const = 0;

  std::shared_ptr<const ArrayGroup> last_;
};

std::unique_ptr<ArrayTree> open_hdf5_tree(const std::string& path, const std::string& root);
std::unique_ptr<ArrayTree> open_folder_tree(const std::string& path, Warnings& warnings);

/// What an array of this name seems to hold, be it our name or not.
std::optional<Field> field_resembling(const std::string& name);
/// The path of the group above; the root is its own.
std::string parent_of(const std::string& path);
/// Without the suffix .npy or .raw.
std::string stem_of(const std::string& name);
/// The number of elements; a double, since the extents of a damaged file may overflow any integer.
double count_of(const Extents& shape);

}  // namespace dptab::io::detail
