#pragma once

// What a step asks of a descriptor. docs/adding-a-descriptor.md says how to write one.

#include <algorithm>
#include <memory>

#include "core/uploader.hpp"
#include "potential/dense/multiply.hpp"
#include "potential/dense/panel_product.hpp"
#include "potential/model/traits.hpp"
#include "potential/neighbours/chunk.hpp"
#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// The chunk's fitting input, which the fitting nets replace with its gradient.
template <class Real>
struct Features {
  Real* values;  ///< (centres, columns)
  Index columns;
};

/// The centres of a system are ordered in groups, each with one fitting net. Where a descriptor
/// without tables has networks for each type of centre, group t is type t.
struct CentreGroups {
  struct Range {
    int begin;
    int count;
  };

  const Index* first;  ///< (count + 1), on the host: where each group starts in the system
  int count;
  Index chunk_begin;
  Index chunk_end;

  /// The group's centres in the chunk.
  Range operator[](int group) const {
    const Index begin = std::clamp(first[group], chunk_begin, chunk_end);
    const Index end = std::clamp(first[group + 1], chunk_begin, chunk_end);
    return {static_cast<int>(begin - chunk_begin), static_cast<int>(end - begin)};
  }
};

/// One chunk, and what work on it is done with.
template <class Space>
struct ChunkWork {
  const Space& space;
  const Multiplier<Space>& multiply;
  const Chunk& chunk;
  CentreGroups groups;
};

/// Where a descriptor with an axis keeps its moments B: for each centre four rows, of its channels
/// or, with tables, of their functions.
template <class Real>
struct StageMoments {
  const Real* values = nullptr;
  Index per_centre = 0;
  int per_row = 0;
};

/// One descriptor of a model, from a chunk's neighbours to its columns of the fitting input and
/// back. `forward` and `backward` are ordered on the work's space, and neither block nor allocate.
template <class Space, class Real>
class DescriptorStage {
 public:
  virtual ~DescriptorStage() = default;

  virtual int columns() const = 0;
  /// The stage's own workspace for each centre of a chunk, by which the size of chunks is chosen.
  virtual Index bytes_per_centre() const = 0;
  /// Other models share the buffers that this grows, so they keep nothing from step to step.
  virtual void reserve(int centres) = 0;

  virtual void forward(const ChunkWork<Space>& work, const Features<Real>& features) const = 0;
  /// From the gradient in `features`, sets the chunk's dE/dd or, with `add`, adds to them.
  virtual void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                        bool add) const = 0;

  /// On a CPU after `forward`, a stage may name columns that are zero for all of the `centres`, and
  /// whose gradient it will not read.
  virtual void find_idle(CentreGroups::Range /*centres*/, IdleColumns& /*idle*/) const {}

  /// What `forward` fills, after `reserve`. Dipoles and polarizabilities are made from it.
  virtual StageMoments<Real> moments() const { return {}; }
};

template <class Space, class Real>
using StagePointer = std::unique_ptr<DescriptorStage<Space, Real>>;

/// What a stage is made from.
struct StageSource {
  const Model& model;
  const Descriptor& descriptor;
  const DescriptorTables* tables;  ///< null for a stage without tables
  int first_column;                ///< of its own in the fitting input
  Uploader& uploader;
};

}  // namespace dptab::potential::detail
