#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/dense/network.hpp"
#include "potential/model/shapes.hpp"
#include "potential/step/chunk_pass.hpp"
#include "potential/step/fitting_input.hpp"

namespace dptab::potential::detail {

struct SubtractVacuum {
  Chunk chunk;
  const std::uint8_t* applies;  ///< (types)
  const double* vacuum;         ///< (centres)
  double* terms;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index centre) const {
    if (applies[chunk.type(centre)] != 0)
      terms[chunk.atoms[centre] * centre_terms] -= vacuum[centre];
  }
};

template <class Space>
class VacuumPass final : public ChunkPass<Space> {
 public:
  VacuumPass(const Model& model, Uploader& uploader)
      : keeps_type_vector_(model.fitting.vacuum_keeps_type_vector) {
    const std::vector<Network>& nets = model.fitting.nets;
    // Columns of zeros add nothing to the first layer, and are left out unless a skip passes them
    // on.
    columns_ = extra_columns(model);
    for (const Network& net : nets) {
      if (!net.layers.empty() && skip_copies(net.layers[0]) > 0) columns_ = net.layers[0].inputs;
    }
    for (const Network& net : nets) {
      std::vector<Layer> layers = net.layers;
      if (!layers.empty() && layers[0].inputs > columns_) {
        Layer& first = layers[0];
        first.weights.erase(first.weights.begin(),
                            first.weights.end() - Index{columns_} * first.outputs);
        first.inputs = columns_;
        first.resnet = false;
      }
      nets_.push_back({upload_layers<double>(layers, uploader), columns_, 1});
      layer_values_ = std::max(layer_values_, workspace_per_row(nets_.back().layers));
    }
    std::vector<std::uint8_t> applies(model.types());
    for (const int type : model.fitting.vacuum_types) applies[type] = 1;
    applies_ = uploader.put("dptab::vacuum::applies", applies);
  }

  Index bytes_per_centre() const override {
    return (columns_ + 1 + layer_values_) * Index{sizeof(double)};
  }
  void reserve(const Space& /*space*/, int centres) override {
    inputs_.reserve(Index{centres} * columns_);
    outputs_.reserve(centres);
    layers_.reserve(centres * layer_values_);
  }

  void run(const ChunkWork<Space>& work, const StepWork<Space>& step) const override {
    const Chunk& chunk = work.chunk;
    set_to_zero(work.space, inputs_.data(), Index{chunk.centres} * columns_);
    Extras extras = step.extras;
    if (!keeps_type_vector_) extras.type_columns = 0;
    fill_extras(work.space, extras, chunk, Features<double>{inputs_.data(), columns_});
    for (int group = 0; group < work.groups.count; ++group) {
      const CentreGroups::Range range = work.groups[group];
      forward(work.space, work.multiply, nets_[nets_.size() > 1 ? group : 0],
              NetworkRows{range.count, inputs_.data() + Index{range.begin} * columns_,
                          outputs_.data() + range.begin, layers_.data()});
    }
    run_items(work.space, "dptab::potential::subtract_vacuum", chunk.centres,
              SubtractVacuum{chunk, applies_, outputs_.data(), step.sums.terms});
  }

 private:
  bool keeps_type_vector_;
  int columns_ = 0;
  Index layer_values_ = 0;
  std::vector<DenseNetwork> nets_;
  const std::uint8_t* applies_ = nullptr;
  Buffer<double, Space> inputs_{"dptab::vacuum::inputs"};
  Buffer<double, Space> outputs_{"dptab::vacuum::outputs"};
  Buffer<double, Space> layers_{"dptab::vacuum::layers"};
};

template <class Space>
PassPointer<Space> make_vacuum_pass(const Model& model, Uploader& uploader) {
  return std::make_unique<VacuumPass<Space>>(model, uploader);
}

#define DPTAB_INSTANTIATE(Space) template decltype(make_vacuum_pass<Space>) make_vacuum_pass<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
