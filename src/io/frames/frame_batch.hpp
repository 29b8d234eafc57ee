#pragma once

#include "io/frames/frame_fields.hpp"
#include "io/frames/labels.hpp"

namespace dptab::io::detail {

/// Frames that share a group: one with `coord` and `type`, one set of a dpdata system, or a system
/// in text. It leaves the types as the file numbers them, and the frames without names.
class FrameBatch {
 public:
  /// Checks every shape. `options` and `warnings` must outlive this.
  FrameBatch(FrameFields fields, const FrameOptions& options, Warnings& warnings);

  const FrameFields& fields() const { return fields_; }
  std::int64_t frames() const { return frames_; }
  const std::vector<std::int32_t>& types() const { return types_; }
  bool has_mixed_types() const { return static_cast<bool>(mixed_types_.place); }
  /// Fastest in order, as it reads a few megabytes ahead.
  Frame read(std::int64_t index);

 private:
  /// An array with the same number of values for each frame.
  struct Column {
    ArrayPlace place;
    std::int64_t width = 0;
    std::int64_t rows_per_frame = 0;
    std::vector<double> loaded;
  };
  struct LabelColumn {
    StoredLabel label;
    Column column;
  };
  struct ExtraColumn {
    Extra extra;  ///< without words, unless the array is text
    Column column;
  };

  std::int64_t count_frames(const ArrayPlace& coord, std::int64_t atoms) const;
  Column column(const ArrayPlace& place, const Extents& shape) const;
  Column open_column(const ArrayPlace& place, std::int64_t multiple_of) const;
  LabelColumn label_column(Quantity quantity, const Extents& shape);
  void add_extra(const std::string& name, std::int64_t atoms);
  void skip_extra(const ArrayPlace& place, const Error& error);
  void drop(LabelColumn& label, const Error& error);
  void state_unit(const Column& column, Quantity quantity);
  void load(std::int64_t first);
  std::vector<double> row(const Column& column, std::int64_t index) const;

  FrameFields fields_;
  const FrameOptions& options_;
  Warnings& warnings_;
  Units units_;
  std::int64_t frames_ = 1;
  std::vector<std::int32_t> types_;
  std::optional<std::array<bool, 3>> periodic_;  ///< if empty, any box but zeros is periodic
  Column coord_, box_, fparam_, aparam_, mixed_types_;
  std::array<LabelColumn, 3> labels_;
  std::vector<ExtraColumn> extras_;
  std::int64_t first_loaded_ = 0;
  std::int64_t end_loaded_ = 0;
};

}  // namespace dptab::io::detail
