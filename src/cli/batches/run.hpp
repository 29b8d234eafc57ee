#pragma once

// Takes frames through the models in batches, for `eval`, `test` and `model-devi`.

#include <functional>

#include "cli/batches/frame_input.hpp"
#include "cli/batches/models.hpp"
#include "cli/batches/summary.hpp"

namespace dptab::cli {

/// Gets each frame in order with the results of each model, or with none if it has a `fault`.
using FrameHandler =
    std::function<void(const InputFrame&, const std::vector<potential::Results>& results)>;

/// Sees each frame that has no `fault` before the models do, and may give it one.
using FrameCheck = std::function<void(io::Frame&)>;

/// While one batch is evaluated, other threads read the next and give the last to `handle`, so that
/// memory holds three. Throws if no frame could be evaluated.
RunSummary run_frames(const Models& models, const ModelSettings& settings, FrameInput& input,
                      const FrameHandler& handle, const FrameCheck& check = {});

}  // namespace dptab::cli
