#pragma once

#include <dptab/core/error.hpp>
#include <dptab/io/array.hpp>
#include <memory>

namespace dptab::io {

/// Writes an HDF5 file under a temporary name, so that nothing is lost unless `commit` succeeds.
/// Objects are named by their path from the root; groups come into being as needed.
/// Every failure throws `Error`.
class Writer {
 public:
  explicit Writer(const std::string& path);
  /// Removes the temporary file.
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  template <class T>
  void write(const std::string& dataset, const Array<T>& array) {
    static_assert(type_of<T> != Type::other, "dptab::io cannot write this type");
    write(dataset, type_of<T>, array.shape, array.values.data(), array.values.size());
  }
  void write(const std::string& dataset, Type type, const Extents& shape, const void* values,
             std::size_t count);
  /// A list of strings of fixed length.
  void write(const std::string& dataset, const std::vector<std::string>& strings);
  /// Gives `existing` a second name.
  void link(const std::string& existing, const std::string& name);
  /// Moves the members of a group to the root, and removes it.
  void hoist(const std::string& group);

  void set_text(const std::string& group, const std::string& attribute, const std::string& value);
  void set_number(const std::string& group, const std::string& attribute, double value);
  void set_integer(const std::string& group, const std::string& attribute, std::int64_t value);

  /// Flushes the file to the disk and gives it its name, or the name `instead`.
  void commit(const std::string& instead = "");

  /// For a program that wants to remove the file when a signal ends it.
  const std::string& temporary_path() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dptab::io
