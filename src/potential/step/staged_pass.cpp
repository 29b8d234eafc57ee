#include "core/instantiate.hpp"
#include "potential/dense/network.hpp"
#include "potential/step/stages.hpp"

namespace dptab::potential::detail {

template <class Space, class Real>
class StagedPass final : public ChunkPass<Space> {
 public:
  StagedPass(const Plan& plan, Uploader& uploader) : stages_(plan, uploader) {
    nets_.resize(plan.fitting_nets());
    for (std::size_t i = 0; i < nets_.size(); ++i) {
      std::vector<Layer> layers = fitting_layers(plan, i);
      if (layers.empty()) continue;
      nets_[i] = upload_energy_network<Real>(std::move(layers), uploader, multiplying_on<Space>());
      layer_values_ = std::max(layer_values_, nets_[i].workspace_per_row);
    }
  }

  Index bytes_per_centre() const override {
    return stages_.bytes_per_centre() + layer_values_ * Index{sizeof(Real)};
  }

  void reserve(const Space& /*space*/, int centres) override {
    stages_.reserve(centres);
    layers_.reserve(centres * layer_values_);
  }

  void run(const ChunkWork<Space>& work, const StepWork<Space>& step) const override {
    const Features<Real> features = stages_.forward(work, step.extras);
    if constexpr (std::is_same_v<Real, double>) {
      if (step.sums.descriptors.values != nullptr)
        keep_descriptors(work.space, work.chunk, features, step.sums);
    }
    step.replay.branch(work.space, work.groups.count, [&](const Space& instance, int group) {
      const CentreGroups::Range range = work.groups[group];
      if (range.count == 0) return;
      const EnergyRows<Real> rows{range.count,
                                  features.values + range.begin * features.columns,
                                  layers_.data() + range.begin * layer_values_,
                                  {work.chunk.atoms + range.begin, step.sums.terms, centre_terms},
                                  [&](int first, int count) {
                                    return stages_.idle_columns({range.begin + first, count});
                                  }};
      add_energies(instance, step.multipliers[group % Replay<Space>::branches],
                   nets_[nets_.size() > 1 ? group : 0], rows);
    });
    stages_.backward(work);
  }

 private:
  Stages<Space, Real> stages_;
  std::vector<EnergyNetwork<Real>> nets_;
  Index layer_values_ = 0;  ///< the most that one centre needs in any net
  Buffer<Real, Space> layers_{"dptab::fitting::layers"};
};

template <class Space>
PassPointer<Space> make_staged_pass(const Plan& plan, Uploader& uploader) {
  if (plan.method == Method::tables && plan.options.precision == Precision::mixed)
    return std::make_unique<StagedPass<Space, float>>(plan, uploader);
  return std::make_unique<StagedPass<Space, double>>(plan, uploader);
}

#define DPTAB_INSTANTIATE(Space) template decltype(make_staged_pass<Space>) make_staged_pass<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
