// Dipoles and polarizabilities: the descriptors and the fitting nets, with no way back.

#include "core/instantiate.hpp"
#include "potential/dense/network.hpp"
#include "potential/step/stages.hpp"
#include "potential/tensors/contraction.hpp"
#include "potential/tensors/directions.hpp"

namespace dptab::potential::detail {

template <class Real>
struct ContractTensors {
  TensorContraction contraction;
  Chunk chunk;
  const Real* outputs;       ///< (centres, contraction.outputs)
  const double* directions;  ///< (centres, 3, contraction.channels)
  Sums sums;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= chunk.centres) return;
    const Real* y = outputs + centre * contraction.outputs;
    const double* q = directions + centre * 3 * contraction.channels;
    contraction.write(
        team, chunk.type(centre), [&](int i) { return y[i]; },
        [&](int axis, int m) { return q[axis * contraction.channels + m]; },
        sums.tensor_of(chunk.atoms[centre]));
  }
};

template <class Space, class Real>
class TensorPass final : public ChunkPass<Space> {
 public:
  TensorPass(const Plan& plan, Uploader& uploader)
      : stages_(plan, uploader), contraction_(upload_contraction(*plan.model, uploader)) {
    const Model& model = *plan.model;
    int first_channel = 0;
    for (std::size_t i = 0; i < model.descriptors.size(); ++i) {
      const Descriptor& d = model.descriptors[i];
      if (!traits_of(d).has_axis) continue;
      const DescriptorTables* tables = plan.method == Method::tables ? &plan.tables[i] : nullptr;
      gathers_.emplace_back(i, upload_directions<Real>(model, d, first_channel, tables, uploader));
      first_channel += channels(d);
    }
    for (std::size_t i = 0; i < plan.fitting_nets(); ++i) {
      nets_.push_back({upload_layers<Real>(fitting_layers(plan, i), uploader), stages_.columns(),
                       contraction_.outputs});
      layer_values_ = std::max(layer_values_, workspace_per_row(nets_.back().layers));
    }
  }

  Index bytes_per_centre() const override {
    return stages_.bytes_per_centre() +
           (layer_values_ + contraction_.outputs) * Index{sizeof(Real)} +
           contraction_.channels * Index{3 * sizeof(double)};
  }

  void reserve(const Space& /*space*/, int centres) override {
    stages_.reserve(centres);
    layers_.reserve(centres * layer_values_);
    outputs_.reserve(Index{centres} * contraction_.outputs);
    directions_.reserve(Index{centres} * 3 * contraction_.channels);
    for (auto& [stage, gather] : gathers_) {
      gather.moments = stages_[stage].moments();
      gather.q = directions_.data();
      if (gather.moments.per_row == 0) fail("descriptor", "its stage has no moments for a tensor");
    }
  }

  void run(const ChunkWork<Space>& work, const StepWork<Space>& step) const override {
    const Chunk& chunk = work.chunk;
    const Features<Real> features = stages_.forward(work, step.extras);
    for (auto [stage, gather] : gathers_) {
      gather.chunk = chunk;
      run_waves(work.space, "dptab::potential::tensor_directions", Index{3} * chunk.centres,
                waves_of<Space>(4), 0, gather);
    }
    for (int group = 0; group < work.groups.count; ++group) {
      const CentreGroups::Range range = work.groups[group];
      forward(work.space, work.multiply, nets_[nets_.size() > 1 ? group : 0],
              {range.count, features.values + range.begin * features.columns,
               outputs_.data() + Index{range.begin} * contraction_.outputs, layers_.data()});
    }
    const ContractTensors<Real> kernel{contraction_, chunk, outputs_.data(), directions_.data(),
                                       step.sums};
    run_waves(work.space, "dptab::potential::tensor_contract", chunk.centres, waves_of<Space>(4), 0,
              kernel);
  }

 private:
  Stages<Space, Real> stages_;
  TensorContraction contraction_;
  std::vector<std::pair<std::size_t, GatherDirections<Real>>> gathers_;  ///< each with its stage
  std::vector<DenseNetwork> nets_;
  Index layer_values_ = 0;
  Buffer<Real, Space> layers_{"dptab::fitting::layers"};
  Buffer<Real, Space> outputs_{"dptab::tensor::fitting_outputs"};
  Buffer<double, Space> directions_{"dptab::tensor::directions"};
};

template <class Space>
PassPointer<Space> make_tensor_pass(const Plan& plan, Uploader& uploader) {
  return std::make_unique<TensorPass<Space, double>>(plan, uploader);
}

#define DPTAB_INSTANTIATE(Space) template decltype(make_tensor_pass<Space>) make_tensor_pass<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
