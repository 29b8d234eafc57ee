#pragma once

#include <dptab/io/frames.hpp>
#include <random>

namespace dptab::cli {

class ShuffledFrames;

struct InputFrame : io::Frame {
  std::size_t index = 0;  ///< among those that are taken from its system, so 0 starts a system
};

/// Which frames of each system are taken.
struct Selection {
  std::size_t most = 0;  ///< or 0 for all
  std::optional<std::uint32_t> shuffle_seed{};
};

/// The frames of several files and folders, system by system. It prints the readers' warnings.
class FrameInput {
 public:
  /// Opens the first path now, and each other when its turn comes.
  FrameInput(std::vector<std::string> paths, std::vector<std::string> type_map,
             io::FrameOptions options, const Selection& selection = {});
  ~FrameInput();
  FrameInput(const FrameInput&) = delete;
  FrameInput& operator=(const FrameInput&) = delete;

  std::optional<InputFrame> next();
  /// From 0 to 1; empty for a pipe.
  std::optional<double> progress() const;
  /// Those that have been opened.
  const std::vector<std::string>& files() const { return files_; }

 private:
  void open_next_path();
  std::optional<InputFrame> next_in_order();
  std::optional<InputFrame> next_shuffled();

  std::vector<std::string> paths_;
  std::vector<std::string> type_map_;
  io::FrameOptions options_;
  Selection selection_;
  std::vector<std::string> files_;
  std::size_t opened_ = 0;
  std::optional<io::FrameReader> reader_;
  std::string system_;
  std::size_t read_ = 0;  ///< of that system

  std::mt19937 generator_;
  std::unique_ptr<ShuffledFrames> shuffled_;
  std::optional<InputFrame> ahead_;  ///< the first frame of the system after the shuffled one
  std::size_t taken_ = 0;            ///< from `shuffled_`
};

}  // namespace dptab::cli
