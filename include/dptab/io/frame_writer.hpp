#pragma once

#include <dptab/io/frames.hpp>
#include <dptab/potential/calculator.hpp>

namespace dptab::io {
namespace detail {
class FrameSink;
}

enum class FrameFormat {
  by_suffix,    ///< a group for each frame in .h5 or .hdf5, and extended XYZ in .xyz or .extxyz
  deepmd_npy,   ///< dpdata's systems in a folder, which must be new or empty
  deepmd_hdf5,  ///< the same in one file
};

/// Writes frames with their results, in a form that `FrameReader` reads back with the results as
/// labels; see docs/frames.md. The file has a temporary name until `commit` succeeds.
/// Every failure throws `Error`.
class FrameWriter {
 public:
  FrameWriter(const std::string& path, const std::vector<std::string>& type_map,
              FrameFormat format = FrameFormat::by_suffix);
  /// Removes the temporary file.
  ~FrameWriter();
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;

  /// Only XYZ keeps the frame's own labels and extras. A frame without a name is numbered.
  void write(const Frame& frame, const potential::Results& results);
  /// Counts a frame that has no results.
  void skip() { ++written_; }
  /// The output takes the name `instead`, if that is given.
  void commit(const std::string& instead = "");

  /// For a program that wants to remove the file or folder when a signal ends it.
  const std::string& temporary_path() const;

 private:
  std::size_t types_;
  std::size_t written_ = 0;
  bool committed_ = false;
  std::unique_ptr<detail::FrameSink> sink_;
};

}  // namespace dptab::io
