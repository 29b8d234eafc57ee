#pragma once

#include "potential/descriptors/kinds.hpp"
#include "potential/descriptors/own_neighbours.hpp"
#include "potential/descriptors/type_columns.hpp"
#include "potential/step/chunk_pass.hpp"
#include "potential/step/fitting_input.hpp"

namespace dptab::potential::detail {

/// All descriptors of a model, and the fitting input that they fill.
template <class Space, class Real>
class Stages {
 public:
  Stages(const Plan& plan, Uploader& uploader) {
    const Model& model = *plan.model;
    const bool tabulated = plan.method == Method::tables;
    for (std::size_t i = 0; i < model.descriptors.size(); ++i) {
      const StageSource source{model, model.descriptors[i], tabulated ? &plan.tables[i] : nullptr,
                               columns_, uploader};
      stages_.push_back(Kinds::make_stage<Space, Real>(source));
      if (has_fewer_neighbours(model, source.descriptor))
        stages_.back() = with_own_neighbours(std::move(stages_.back()), source);
      if (inner_type_columns(model, source.descriptor) > 0)
        stages_.back() = with_type_vector(std::move(stages_.back()), source);
      columns_ += stages_.back()->columns();
    }
    columns_ += extra_columns(model);
  }

  const DescriptorStage<Space, Real>& operator[](std::size_t i) const { return *stages_[i]; }
  int columns() const { return columns_; }

  Index bytes_per_centre() const {
    Index sum = columns_ * Index{sizeof(Real)};
    for (const auto& stage : stages_) sum += stage->bytes_per_centre();
    return sum;
  }

  void reserve(int centres) {
    features_.reserve(Index{centres} * columns_);
    for (const auto& stage : stages_) stage->reserve(centres);
  }

  /// Fills the fitting input, and returns it.
  Features<Real> forward(const ChunkWork<Space>& work, const Extras& extras) const {
    for (const auto& stage : stages_) stage->forward(work, features());
    if (extras.columns() > 0) fill_extras(work.space, extras, work.chunk, features());
    return features();
  }

  IdleColumns idle_columns(CentreGroups::Range centres) const {
    IdleColumns idle;
    for (const auto& stage : stages_) stage->find_idle(centres, idle);
    return idle;
  }

  /// From the gradient that has replaced the fitting input, sets the chunk's dE/dd.
  void backward(const ChunkWork<Space>& work) const {
    for (const auto& stage : stages_) stage->backward(work, features(), stage != stages_.front());
  }

 private:
  Features<Real> features() const { return {features_.data(), columns_}; }

  std::vector<StagePointer<Space, Real>> stages_;
  int columns_ = 0;
  Buffer<Real, Space> features_{"dptab::fitting::input"};
};

/// The layers of fitting net `net`, for the input that the plan's stages give.
inline std::vector<Layer> fitting_layers(const Plan& plan, std::size_t net) {
  if (plan.method == Method::tables && plan.first_layers[net].weights.empty()) return {};
  const std::vector<Network>& nets = plan.model->fitting.nets;
  std::vector<Layer> layers = nets[net % nets.size()].layers;
  if (plan.method == Method::tables) layers[0] = plan.first_layers[net];
  return layers;
}

}  // namespace dptab::potential::detail
