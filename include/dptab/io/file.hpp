#pragma once

// Reads HDF5 files. Every failure throws `Error` as "file: /group/dataset: cause".

#include <dptab/core/error.hpp>
#include <dptab/io/array.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

namespace dptab::io {
namespace detail {
class Handle;
}

struct DatasetInfo {
  Type type = Type::other;
  Extents shape;
};

/// An open group. It keeps its file open, and serves one thread at a time.
class Group {
 public:
  /// From the root, such as "/" or "/water/se_a".
  const std::string& path() const { return path_; }
  /// "file: /group/name", to start a message about a member, or about the group itself.
  std::string where(const std::string& name = "") const;

  /// True also for a broken link, so that reading it reports the fault.
  bool has(const std::string& name) const;
  /// Every link, sorted by name.
  std::vector<std::string> members() const;
  /// Sorted by name.
  std::vector<std::string> datasets() const;
  DatasetInfo describe(const std::string& name) const;

  /// Rounds real numbers to T. Throws if a value is out of T's range or, for an integer T, not
  /// whole.
  template <class T = double>
  Array<T> read(const std::string& name) const {
    static_assert(type_of<T> != Type::other, "dptab::io cannot read this type");
    Array<T> array = allocate<T>(where(name), describe(name).shape);
    read_into(name, type_of<T>, array.values.data());
    return array;
  }
  /// `count` entries of the first axis, from `first`.
  Array<double> read_rows(const std::string& name, std::int64_t first, std::int64_t count) const;
  /// A dataset of up to 65,536 strings, of fixed or variable length.
  std::vector<std::string> strings(const std::string& name) const;

  bool has_attribute(const std::string& name) const;
  /// The names of the group's attributes, or of those of its `member`.
  std::vector<std::string> attributes(const std::string& member = "") const;
  /// A string of fixed or variable length.
  std::string text(const std::string& attribute) const;
  std::vector<std::string> texts(const std::string& attribute,
                                 const std::string& member = "") const;
  double number(const std::string& attribute) const;
  Array<double> numbers(const std::string& attribute, const std::string& member = "") const;
  std::int64_t integer(const std::string& attribute) const;
  /// A boolean or an integer, which is true unless 0.
  bool flag(const std::string& attribute) const;

 private:
  friend class File;
  Group(std::string file, std::string path, std::shared_ptr<const detail::Handle> handle);
  void read_into(const std::string& name, Type type, void* values) const;
  std::shared_ptr<const detail::Handle> dataset(const std::string& name) const;
  /// The group itself if `member` is empty.
  std::shared_ptr<const detail::Handle> object(const std::string& member) const;

  std::string file_;
  std::string path_;
  std::shared_ptr<const detail::Handle> handle_;
  /// Opening a dataset costs more than reading a small one, so the latest stay open.
  mutable std::map<std::string, std::shared_ptr<const detail::Handle>> datasets_;
};

/// What can be reached from a file's root through hard, soft and external links.
struct Contents {
  std::vector<std::string> groups;        ///< parents first, then by name; cycles are cut
  std::vector<std::string> broken_links;  ///< soft and external links that lead nowhere
  std::vector<std::string> files;         ///< this file and those that it links to
};

/// An HDF5 file, opened read-only.
class File {
 public:
  explicit File(const std::string& path);
  /// Opens a copy of a file's bytes; `name` stands for its path.
  File(const std::string& name, std::string_view image);

  const std::string& path() const { return path_; }
  Group group(const std::string& path = "/") const;
  /// Whether the group at a path, with these members, is known to hold nothing but datasets.
  using LeafTest = std::function<bool(const std::string&, const std::vector<std::string>&)>;
  /// From the group `root` down. The members of a leaf are not opened, and it is not listed. A
  /// group with soft or external links is never asked about.
  Contents contents(const std::string& root = "/", const LeafTest& is_leaf = {}) const;
  /// The paths of the groups that have a `kind` attribute.
  std::vector<std::string> cases() const;

 private:
  std::string path_;
  std::shared_ptr<const detail::Handle> handle_;
};

}  // namespace dptab::io
