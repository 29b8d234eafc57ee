#pragma once

#include "cli/eval_settings.hpp"

namespace dptab::cli {

/// The models of one run, which see the same frames. Those have the types of the first.
class Models {
 public:
  /// Prints the readers' notes, and checks --fparam and --aparam.
  Models(const std::vector<std::string>& paths, const ModelSettings& settings);

  const std::vector<std::shared_ptr<const potential::Model>>& all() const { return models_; }
  const potential::Model& first() const { return *models_.front(); }
  const std::string& path(std::size_t index) const { return paths_[index]; }
  /// With those that they link to.
  std::vector<std::string> files() const;

  io::FrameOptions frame_options() const;
  bool takes_fparam() const { return fparams_ > 0; }
  bool takes_aparam() const { return aparams_ > 0; }
  /// Gives the frame the parameters that the models take, or a `fault`. It keeps any others.
  void settle_parameters(io::Frame& frame) const;

 private:
  const ModelSettings& settings_;
  std::vector<std::string> paths_;
  std::vector<std::shared_ptr<const potential::Model>> models_;
  std::size_t fparams_ = 0;
  std::size_t aparams_ = 0;
  std::vector<double> default_fparam_;  ///< or empty, also if the models disagree on it
};

}  // namespace dptab::cli
