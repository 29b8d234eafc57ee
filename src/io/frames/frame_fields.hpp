#pragma once

#include "io/frames/array_group.hpp"
#include "io/frames/units.hpp"

namespace dptab::io::detail {

/// An array of a group. It is false if the file lacks it.
struct ArrayPlace {
  explicit operator bool() const { return group != nullptr; }
  std::string where() const { return group->where(name); }
  /// Empty if the array holds anything else.
  std::optional<std::string> text() const;

  const ArrayGroup* group = nullptr;
  std::string name;
};

/// Finds what goes with the coordinates of a group: in the group itself, or in one above it.
class FrameFields {
 public:
  /// `suffix` is "" for a group that is a frame, ".npy" for a set, and ".raw" for a system in text.
  FrameFields(std::shared_ptr<const ArrayGroup> group, std::string suffix);

  const ArrayGroup& group() const { return *group_; }
  /// The group with the types.
  const ArrayGroup& system() const { return suffix_ == ".npy" ? *group_->parent : *group_; }
  const std::string& suffix() const { return suffix_; }
  bool is_one_frame() const { return suffix_.empty(); }

  /// If the array is absent but `is_needed`, throws for one whose name nearly matches.
  ArrayPlace find(const std::string& stem, Field field, bool is_needed) const;
  /// Empty if the file leaves it to the box.
  std::optional<std::array<bool, 3>> periodicity(bool is_needed) const;
  /// Empty if the file has none.
  std::vector<std::string> type_names() const;
  /// For a file without names: throws if an array such as `elements` or `symbols` contradicts the
  /// `assumed` names of the atoms' `types`.
  void require_order(const std::vector<std::string>& assumed,
                     const std::vector<std::int32_t>& types) const;
  /// Those that groups state; an array may have its own.
  Units units() const;

 private:
  /// The groups whose arrays apply to the frames, nearest first.
  std::vector<const ArrayGroup*> holders() const;
  std::vector<const ArrayGroup*> lineage() const;

  std::shared_ptr<const ArrayGroup> group_;
  std::string suffix_;
};

}  // namespace dptab::io::detail
