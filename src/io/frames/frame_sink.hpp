#pragma once

// The formats behind `FrameWriter`, which has checked the sizes of all arrays.

#include <dptab/io/frame_writer.hpp>

namespace dptab::io::detail {

class FrameSink {
 public:
  virtual ~FrameSink() = default;

  /// `name` starts with a slash, and `index` counts the frames before, with or without results.
  virtual void write(const std::string& name, std::size_t index, const Frame& frame,
                     const potential::Results& results) = 0;
  virtual void commit(const std::string& instead) = 0;
  virtual const std::string& temporary_path() const = 0;
};

std::unique_ptr<FrameSink> open_xyz_sink(const std::string& path,
                                         const std::vector<std::string>& type_map);
/// Why dpdata's layouts cannot hold the frame, or "" if they can.
std::string why_not_stackable(const Frame& frame);
/// For dpdata's layouts.
std::unique_ptr<FrameSink> open_system_sink(const std::string& path,
                                            const std::vector<std::string>& type_map,
                                            FrameFormat format);

}  // namespace dptab::io::detail
