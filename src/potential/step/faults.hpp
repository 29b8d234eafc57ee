#pragma once

#include <dptab/potential/types.hpp>

#include "core/buffer.hpp"
#include "potential/neighbours/frames.hpp"
#include "potential/neighbours/status.hpp"
#include "potential/step/frame_layout.hpp"

namespace dptab::potential::detail {

/// Returns the counts, or throws for the first fault among `atoms` of `types`.
Status status_or_throw(const Findings& found, int types, Index atoms);

BatchStatus status_of_batch(const std::vector<Findings>& found, const FrameLayout& layout,
                            int types);

/// The status words in the device's memory, and the host's side of them. Each function blocks.
template <class Space>
class Faults {
 public:
  Faults(const Space& space, int types) : types_(types) { clear(space); }

  /// The number of types that a caller may give.
  void set_types(int types) { types_ = types; }
  StatusWords* words() const { return words_.data(); }

  /// Returns the counts since the last check, or throws for a fault among `atoms`.
  Status check(const Space& space, Index atoms) {
    const StatusWords found = download_value(space, words());
    if (std::memcmp(&found, &blank_, sizeof(found)) != 0) clear(space);
    return status_or_throw(found.single, types_, atoms);
  }

  /// Throws for a fault, but without one keeps the counts for `check`. It ignores a batch's frames.
  void stop_at_fault(const Space& space, Index atoms) {
    if (download_value(space, words()).single.any_fault()) check(space, atoms);
  }

  /// From now on, each frame of a batch has findings of its own. Nothing may be running.
  void divide(const Space& space, const FrameIndex& frames) {
    if (!frames.is_batch() && blank_.frames == nullptr) return;
    blank_ = {};
    clear(space);
    if (!frames.is_batch()) return;
    blank_.frames = frames_.zeros(space, frames.count);
    blank_.frame_of_atom = frames.of_atom;
    clear(space);
  }

  /// What the frames have by now outlasts `check_frames`: a frame that the search refused has no
  /// neighbours in any later step. Does not block.
  void keep_findings(const Space& space, Index frames) {
    lasting_.copy(space, frames_.data(), frames);
  }

  /// The frames' counts and faults since the last check.
  BatchStatus check_frames(const Space& space, const FrameLayout& layout) {
    const auto frames = static_cast<Index>(layout.lattices.size());
    found_.resize(frames);
    download(space, frames_.data(), frames, found_.data());
    frames_.copy(space, lasting_.data(), frames);
    dptab::detail::wait_for(space);
    return status_of_batch(found_, layout, types_);
  }

  std::size_t bytes() const { return bytes_of(frames_, lasting_); }

 private:
  void clear(const Space& space) {
    words_.upload(space, &blank_, 1);
    dptab::detail::wait_for(space);
  }

  int types_;
  StatusWords blank_{};
  std::vector<Findings> found_;
  Buffer<StatusWords, Space> words_{"dptab::status"};
  Buffer<Findings, Space> frames_{"dptab::status::frames"};
  Buffer<Findings, Space> lasting_{"dptab::status::frames_after_search"};
};

}  // namespace dptab::potential::detail
