#pragma once

#include <dptab/io/frames.hpp>
#include <dptab/potential/calculator.hpp>

namespace dptab::io {
namespace detail {
class FrameSink;
}

/// Writes frames with their results, in a form that `FrameReader` reads back with the results as
/// labels; see docs/frames.md. The file has a temporary name until `commit` succeeds.
/// Every failure throws `Error`.
class FrameWriter {
 public:
  /// The suffix chooses the format: .h5 or .hdf5, and .xyz or .extxyz.
  FrameWriter(const std::string& path, const std::vector<std::string>& type_map);
  /// Removes the temporary file.
  ~FrameWriter();
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;

  /// The frame's own labels are not written. A frame without a name is numbered.
  void write(const Frame& frame, const potential::Results& results);
  void commit();

  /// For a program that wants to remove the file when a signal ends it.
  const std::string& temporary_path() const;

 private:
  std::size_t types_;
  std::size_t written_ = 0;
  bool committed_ = false;
  std::unique_ptr<detail::FrameSink> sink_;
};

}  // namespace dptab::io
