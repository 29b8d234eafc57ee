#pragma once

#include <dptab/potential/model.hpp>

#include "core/uploader.hpp"
#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

/// The columns of the fitting input after those of the descriptors.
struct Extras {
  int type_columns;
  int fparams;
  int aparams;
  const double* type_vectors;  ///< (types, type_columns)
  const double* avg;           ///< of fparam, then of aparam
  const double* inv_std;
  const double* fparam;  ///< the default until a step gives its own
  const double* aparam;
  FrameIndex fparam_rows{};  ///< the batch's frames, if each has an fparam of its own

  KOKKOS_FORCEINLINE_FUNCTION int columns() const { return type_columns + fparams + aparams; }
  KOKKOS_FORCEINLINE_FUNCTION const double* fparam_of(Index atom) const {
    return fparam + fparam_rows.frame_of(atom) * fparams;
  }
  KOKKOS_FORCEINLINE_FUNCTION double value(Index atom, int type, int column) const {
    if (column < type_columns) return type_vectors[type * type_columns + column];
    const int i = column - type_columns;
    return ((i < fparams ? fparam_of(atom)[i] : aparam[atom * aparams + i - fparams]) - avg[i]) *
           inv_std[i];
  }
};

Extras upload_extras(const Model& model, Uploader& uploader);

/// Writes the last columns of `features`. Ordered on `space`; does not block.
template <class Space, class Real>
void fill_extras(const Space& space, const Extras& extras, const Chunk& chunk,
                 const Features<Real>& features);

}  // namespace dptab::potential::detail
