#pragma once

// Where dpdata's systems are written: a folder, or an HDF5 file with the same tree.

#include <dptab/io/array.hpp>
#include <memory>

namespace dptab::io::detail {

/// It has a temporary name until `commit`. Systems are named by one word.
class SystemStore {
 public:
  virtual ~SystemStore() = default;

  virtual void add_system(const std::string& system, const std::vector<std::int64_t>& types,
                          const std::vector<std::string>& type_map, bool is_cluster) = 0;
  /// `path` is such as "water/set.000/coord.npy".
  virtual void add_array(const std::string& path, const Array<double>& array) = 0;
  /// An `only_system` takes the place of the root. The output takes the name `instead`, if given.
  virtual void commit(const std::string& only_system, const std::string& instead) = 0;
  virtual const std::string& temporary_path() const = 0;
};

/// Throws unless the folder is new or empty.
std::unique_ptr<SystemStore> open_folder_store(const std::string& path);
std::unique_ptr<SystemStore> open_hdf5_store(const std::string& path);

}  // namespace dptab::io::detail
