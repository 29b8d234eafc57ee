#pragma once

#include "core/run.hpp"
#include "potential/descriptors/stage.hpp"
#include "potential/model/shapes.hpp"
#include "potential/tables/type_vectors.hpp"

namespace dptab::potential::detail {

template <class Real>
struct FillTypeColumn {
  Chunk chunk;
  Features<Real> features;
  const double* vectors;  ///< (types, width)
  int first_column;
  int width;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    const Index centre = item / width;
    const Index i = item - centre * width;
    features.values[centre * features.columns + first_column + i] =
        static_cast<Real>(vectors[Index{chunk.type(centre)} * width + i]);
  }
};

template <class Space, class Real>
class WithTypeVector final : public DescriptorStage<Space, Real> {
 public:
  WithTypeVector(StagePointer<Space, Real> stage, const StageSource& source)
      : stage_(std::move(stage)),
        vectors_(source.uploader.put("dptab::hybrid::type_vectors",
                                     type_vectors(source.descriptor, source.model.types()))),
        first_column_(source.first_column + stage_->columns()),
        width_(type_columns(source.descriptor)) {}

  int columns() const override { return stage_->columns() + width_; }
  Index bytes_per_centre() const override { return stage_->bytes_per_centre(); }
  void reserve(int centres) override { stage_->reserve(centres); }

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    stage_->forward(work, features);
    run_items(work.space, "dptab::potential::type_columns", Index{work.chunk.centres} * width_,
              FillTypeColumn<Real>{work.chunk, features, vectors_, first_column_, width_});
  }
  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    stage_->backward(work, features, add);
  }
  void find_idle(CentreGroups::Range centres, IdleColumns& idle) const override {
    stage_->find_idle(centres, idle);
  }
  StageMoments<Real> moments() const override { return stage_->moments(); }

 private:
  StagePointer<Space, Real> stage_;
  const double* vectors_;
  int first_column_;
  int width_;
};

/// `stage` with the centre's type vector after its columns, for a member amid a hybrid.
template <class Space, class Real>
StagePointer<Space, Real> with_type_vector(StagePointer<Space, Real> stage,
                                           const StageSource& source) {
  return std::make_unique<WithTypeVector<Space, Real>>(std::move(stage), source);
}

}  // namespace dptab::potential::detail
