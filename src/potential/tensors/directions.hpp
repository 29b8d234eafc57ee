#pragma once

#include "core/run.hpp"
#include "potential/descriptors/stage.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

/// One descriptor's part of Q, the three directional rows of the moments, in its own channels.
template <class Real>
struct GatherDirections {
  int channels;
  int first_channel;  ///< among those of all descriptors
  int all_channels;
  int functions;        ///< that stand for the channels, or 0 if the moments have the channels
  const double* basis;  ///< (functions, channels)
  int basis_stride;     ///< from one type of centre to the next

  StageMoments<Real> moments{};
  Chunk chunk{};
  double* q = nullptr;  ///< (centres, 3, all_channels)

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Channels = ColumnBatch<Team::wave_size>;
    const Index row = item_of_wave(team);
    const Index centre = row / 3;
    if (centre >= chunk.centres) return;
    const Real* from =
        moments.values + centre * moments.per_centre + (1 + row % 3) * moments.per_row;
    double* to = q + row * all_channels + first_channel;
    for (Channels batch{team.lane(), channels}; batch.any(); batch.next()) {
      double sums[Channels::size] = {};
      if (functions == 0) batch.each([&](int i, int m) { sums[i] = from[m]; });
      for (int k = 0; k < functions; ++k) {
        const double* function = basis + Index{chunk.type(centre)} * basis_stride + k * channels;
        const double moment = from[k];
        batch.each([&](int i, int m) { sums[i] += moment * function[m]; });
      }
      batch.each_once([&](int i, int m) { to[m] = sums[i]; });
    }
  }
};

/// `tables` is null for a stage without any.
template <class Real>
GatherDirections<Real> upload_directions(const Model& model, const Descriptor& d, int first_channel,
                                         const DescriptorTables* tables, Uploader& uploader) {
  GatherDirections<Real> gather{channels(d), first_channel, tensor_channels(model), 0, nullptr, 0};
  if (tables == nullptr || !traits_of(d).reduces_columns) return gather;
  std::vector<double> vectors;
  gather.functions = tables->first_function.back();
  for (const Basis& basis : tables->functions) {
    const std::size_t end = vectors.size() + Index{gather.functions} * gather.channels;
    vectors.insert(vectors.end(), basis.vectors.begin(), basis.vectors.end());
    vectors.resize(end);
  }
  gather.basis = uploader.put("dptab::tensor::basis", vectors);
  gather.basis_stride = tables->functions.size() > 1 ? gather.functions * gather.channels : 0;
  return gather;
}

}  // namespace dptab::potential::detail
