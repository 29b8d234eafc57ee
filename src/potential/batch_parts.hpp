#pragma once

// A batch on the host goes through the device in parts, so that its memory there is bounded.

#include <dptab/potential/batch.hpp>
#include <functional>

#include "potential/members.hpp"

namespace dptab::potential::detail {

/// Throws `Error` unless the arrays fit each other and the members' parameters.
void check_batch(const Batch& batch, const std::vector<Potential>& members);

/// Throws `OutOfMemory` rather than let Linux grant what it does not have.
void resize_results(std::vector<double>& values, std::int64_t count);

/// Some frames of a checked batch.
struct BatchPart {
  std::int64_t first_frame;
  std::int64_t first_atom;
  Batch batch;  ///< of those frames alone
};

/// A part is one frame, or has at most `most_atoms` and a bounded number of frames and images.
/// `work` evaluates it. While the device is busy, it calls the function that it is given, which
/// finds the next part. A part for which memory runs out is halved. What a single frame throws
/// goes to `refuse`, unless it is a `DeviceError`.
void for_each_part(
    const Batch& batch, const Demands& demands, std::int64_t most_atoms,
    const std::function<void(const BatchPart&, const std::function<void()>& meanwhile)>& work,
    const std::function<void(const BatchPart&, const FrameError&)>& refuse);

/// Gives `results` the sizes for `batch`, and no errors.
void make_room(const Batch& batch, const Model& model, BatchResults& results);
/// Appends the errors of `part`, in place of those of an earlier try at its frames.
void add_errors(const BatchPart& part, const std::vector<FrameError>& found,
                std::vector<FrameError>& errors);
/// Gives the one frame of `part` NaN and `error`.
void refuse_frame(const BatchPart& part, const FrameError& error, BatchResults& results);

}  // namespace dptab::potential::detail
