#pragma once

// The attention layers' weights, as the two ways of evaluating them want them. In both, a layer's
// input is the standardized result of the layer before, whose scale and shift are folded in.

#include <dptab/potential/model.hpp>

#include "potential/dense/layer.hpp"
#include "potential/dense/tiled_network.hpp"
#include "potential/descriptors/attention/rows.hpp"
#include "table/basis.hpp"

namespace dptab::potential::detail {

AttentionRules rules_of(const Descriptor& d);

/// A layer standardizes `input * skip_scale + skip_shift` plus what attention adds.
template <class Real>
struct LayerConstants {
  const Real* skip_scale;  ///< (channels), then zeros
  const Real* skip_shift;
  Real epsilon;
  Real scaling;
};

/// A layer for plain matrix products.
template <class Real>
struct ProductLayer : LayerConstants<Real> {
  /// (channels + 1, hidden): the last row is the bias.
  const Real* inward[roles];
  const Real* inward_transposed[roles];  ///< (hidden, channels)
  const Real* outward;                   ///< (hidden, channels)
  const Real* outward_transposed;
};

/// Returns an array in the device's memory.
template <class Real>
const ProductLayer<Real>* upload_product_layers(const Descriptor& d, Uploader& uploader);

/// A tile of a right factor is this many columns wide.
inline constexpr int tile_columns = 8;
/// The tiles of a left factor that one step of a product takes.
template <class Real>
inline constexpr int tiles_per_step = sizeof(Real) == sizeof(float) ? 2 : 1;

/// A matrix as (step, tile, thread) shares, which are to be multiplied by `scale`.
template <class Real>
struct TileMatrix {
  const TileShare* shares;
  Real scale;
};

/// A layer for the matrix units. With x the input followed by a 1, the query, key and value are
/// x Q, x K and x V. None of them is formed, so that x itself serves as key and as value.
template <class Real>
struct TileLayer : LayerConstants<Real> {
  const Real* is_channel;   ///< 1 or 0 for each column
  const Real* is_one;       ///< the same for the column after the channels
  TileMatrix<Real> scores;  ///< Q K^T
  TileMatrix<Real> scores_transposed;
  TileMatrix<Real> outward;  ///< V times the output layer
  TileMatrix<Real> outward_transposed;
  /// For W = Q, K and V: a lower triangle L with L L^T = W W^T. |x L| is the length of x W, and
  /// keeps its digits when that is short, as a product with W W^T would not.
  TileMatrix<Real> roots[roles];
  TileMatrix<Real> grams[roles];  ///< W W^T
  /// Only if the input is reduced: what the skip makes of it, shift included.
  TileMatrix<Real> skip;
  TileMatrix<Real> skip_transposed;
};

/// `width` is a whole number of tiles, and more than the channels.
template <class Real>
const TileLayer<Real>* upload_tile_layers(const Descriptor& d, int width, Uploader& uploader);

/// The first layer for each of `bases`, with a reduced input: the coordinates in that basis. They
/// and the 1 after them fit `input_width`.
template <class Real>
const TileLayer<Real>* upload_reduced_layers(const Descriptor& d, const std::vector<Basis>& bases,
                                             int input_width, int width, Uploader& uploader);

}  // namespace dptab::potential::detail
