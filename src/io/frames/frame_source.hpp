#pragma once

// What the readers of frames share.

#include <algorithm>
#include <dptab/io/array.hpp>
#include <dptab/io/frames.hpp>
#include <limits>
#include <set>
#include <string_view>

namespace dptab::io::detail {

inline constexpr std::int64_t max_atoms = std::numeric_limits<std::int32_t>::max();

/// Both formats that `FrameWriter` writes carry this version under `format_attribute`.
inline constexpr int frames_version = 1;

class Warnings {
 public:
  /// Adds "where: cause", unless a warning of this `kind` came before. The default is the cause.
  void add(const std::string& where, const std::string& cause, const std::string& kind = "") {
    if (told_.insert(kind.empty() ? cause : kind).second) lines.push_back(where + ": " + cause);
  }

  std::vector<std::string> lines;

 private:
  std::set<std::string> told_;
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;

  virtual std::optional<Frame> next() = 0;
  virtual void skip_system() = 0;
  virtual std::optional<double> progress() const = 0;

  std::vector<std::string> files;
  Warnings warnings;
};

/// For a folder, or for the `root` group of an HDF5 file.
std::unique_ptr<FrameSource> open_tree_frames(const std::string& path, const std::string& root,
                                              const std::vector<std::string>& type_map,
                                              const FrameOptions& options);
std::unique_ptr<FrameSource> open_xyz_frames(const std::string& path,
                                             const std::vector<std::string>& type_map,
                                             const FrameOptions& options);

/// Throws `Error`, unless the options ask to leave the frame's first fault in the frame.
void mark_fault(const std::string& message, const FrameOptions& options, Frame& frame);

/// Such as "/frame_000012".
std::string numbered_name(std::size_t index);
/// Throws for a file from a later dptab.
void require_frames_version(const std::string& where, double version);
/// Whatever the locale. Also takes a plus sign and Fortran's exponent letter.
std::optional<double> parse_number(std::string_view word);
/// The shortest text that reads back as the same bits, and that ASE does not take for an integer.
void append_number(std::string& text, double value);
double volume_of(const potential::Cell& cell);

/// Throws `OutOfMemory`, starting with `where`, if the result does not fit.
template <class T>
std::vector<T> repeated(const std::string& where, const std::vector<T>& values,
                        std::int64_t times) {
  const Extents shape{times, static_cast<std::int64_t>(values.size())};
  std::vector<T> result = allocate<T>(where, shape).values;
  for (auto next = result.begin(); next != result.end();) {
    next = std::copy(values.begin(), values.end(), next);
  }
  return result;
}

class Units;
/// Turns the positions and the cell into Å, and then puts the options' cell in place.
void settle_lengths(const Units& units, const FrameOptions& options, Frame& frame);

}  // namespace dptab::io::detail
