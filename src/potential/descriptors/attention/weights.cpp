#include "potential/descriptors/attention/weights.hpp"

#include <algorithm>
#include <cmath>

#include "potential/tables/shorten_basis.hpp"

namespace dptab::potential::detail {
namespace {

constexpr const char* label = "dptab::attention::weights";

struct Matrix {
  int rows;
  int columns;
  std::vector<double> values = std::vector<double>(Index{rows} * columns);

  double& at(Index i, Index j) { return values[i * columns + j]; }
  /// Zero outside of the matrix.
  double operator()(Index i, Index j) const {
    return i < rows && j < columns ? values[i * columns + j] : 0;
  }

  /// Of the first `count` rows.
  Matrix transposed(int count) const {
    Matrix result{columns, count};
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < columns; ++j) result.at(j, i) = (*this)(i, j);
    }
    return result;
  }
  Matrix transposed() const { return transposed(rows); }

  Matrix operator*(const Matrix& right) const {
    Matrix result{rows, right.columns};
    for (int i = 0; i < rows; ++i) {
      for (int k = 0; k < columns; ++k) {
        for (int j = 0; j < right.columns; ++j) result.at(i, j) += (*this)(i, k) * right(k, j);
      }
    }
    return result;
  }
};

/// Rotates pairs of columns, which keeps the length of every x m, until m is a lower triangle.
Matrix lower_triangle(Matrix m) {
  for (int i = 0; i < m.rows; ++i) {
    for (int j = i + 1; j < m.columns; ++j) {
      if (m(i, j) == 0) continue;
      const double length = std::hypot(m(i, i), m(i, j));
      const double cosine = m(i, i) / length;
      const double sine = m(i, j) / length;
      for (int k = i; k < m.rows; ++k) {
        const double first = m(k, i);
        m.at(k, i) = cosine * first + sine * m(k, j);
        m.at(k, j) = cosine * m(k, j) - sine * first;
      }
      m.at(i, j) = 0;
    }
  }
  return m;
}

/// A layer whose input is `standardized * scale + shift`.
class FoldedLayer {
 public:
  FoldedLayer(const std::vector<AttentionLayer>& layers, std::size_t index)
      : layer_(layers[index]),
        channels_(layer_.query.inputs),
        scale_(index > 0 ? layers[index - 1].norm_scale : std::vector<double>(channels_, 1)),
        shift_(index > 0 ? layers[index - 1].norm_shift : std::vector<double>(channels_)) {}

  /// With the bias as a last row.
  Matrix inward(int role) const {
    const Layer& map = role == as_query ? layer_.query : role == as_key ? layer_.key : layer_.value;
    Matrix result{channels_ + 1, map.outputs};
    for (int j = 0; j < map.outputs; ++j) {
      result.at(channels_, j) = map.bias.empty() ? 0 : map.bias[j];
      for (Index i = 0; i < channels_; ++i) {
        result.at(i, j) = scale_[i] * map.weights[i * map.outputs + j];
        result.at(channels_, j) += shift_[i] * map.weights[i * map.outputs + j];
      }
    }
    return result;
  }

  Matrix outward() const { return {layer_.output.inputs, channels_, layer_.output.weights}; }

  /// With the shift and the output's bias as a last row.
  Matrix skip() const {
    Matrix result{channels_ + 1, channels_};
    for (int i = 0; i < channels_; ++i) {
      result.at(i, i) = scale_[i];
      result.at(channels_, i) =
          shift_[i] + (layer_.output.bias.empty() ? 0 : layer_.output.bias[i]);
    }
    return result;
  }

  template <class Real>
  LayerConstants<Real> constants(int width, Uploader& uploader) const {
    const Matrix both = skip();
    std::vector<double> scale(width);
    std::vector<double> shift(width);
    for (int i = 0; i < channels_; ++i) {
      scale[i] = both(i, i);
      shift[i] = both(channels_, i);
    }
    return {put_as<Real>(uploader, label, scale), put_as<Real>(uploader, label, shift),
            static_cast<Real>(layer_.norm_epsilon), static_cast<Real>(layer_.scaling)};
  }

 private:
  const AttentionLayer& layer_;
  int channels_;
  std::vector<double> scale_;
  std::vector<double> shift_;
};

/// A thread's share of a tile: rows `row` and `row + 1` of a column, and in single precision also
/// the two that are a tile further, as the high parts of all four and then their low parts.
template <class Real>
TileShare share_of(const Matrix& m, int row, int column, double scale) {
  if constexpr (std::is_same_v<Real, double>) {
    return bit_cast<TileShare>(Pack<double, 2>{{m(row, column), m(row + 1, column)}});
  } else {
    Pack<Half, 8> parts{};
    for (int i = 0; i < 4; ++i) {
      const double value = m(row + i / 2 * tile_columns + i % 2, column) / scale;
      parts[i] = narrow<Half>(static_cast<float>(value));
      parts[4 + i] = narrow<Half>(static_cast<float>(value - widen(parts[i])));
    }
    return bit_cast<TileShare>(parts);
  }
}

template <class Real>
TileMatrix<Real> upload_tiles(const Matrix& m, int rows, int columns, Uploader& uploader) {
  double largest = 0x1p-100;
  for (const double value : m.values) largest = std::max(largest, std::abs(value));
  const double scale = std::is_same_v<Real, float> ? std::ldexp(1.0, std::ilogb(largest) - 14) : 1;
  std::vector<TileShare> shares;
  for (int row = 0; row < rows; row += tile_columns * tiles_per_step<Real>) {
    for (int at = 0; at < 4 * columns; ++at)
      shares.push_back(share_of<Real>(m, row + 2 * (at % 4), at / 4, scale));
  }
  return {uploader.put(label, shares), static_cast<Real>(scale)};
}

/// `restore` takes the layer's input to the channels, each followed by a 1. It is null if they are
/// the same.
template <class Real>
TileLayer<Real> upload_tile_layer(const Descriptor& d, std::size_t index, const Matrix* restore,
                                  int inputs, int width, Uploader& uploader) {
  const FoldedLayer folded(d.attention.layers, index);
  const auto inward = [&](int role) {
    return restore != nullptr ? *restore * folded.inward(role) : folded.inward(role);
  };
  const auto put = [&](const Matrix& m, int rows, int columns) {
    return upload_tiles<Real>(m, rows, columns, uploader);
  };
  std::vector<double> is_channel(rules_of(d).channels, 1);
  std::vector<double> is_one(width);
  is_one[is_channel.size()] = 1;
  is_channel.resize(width);

  TileLayer<Real> layer{};
  static_cast<LayerConstants<Real>&>(layer) = folded.constants<Real>(width, uploader);
  layer.is_channel = put_as<Real>(uploader, label, is_channel);
  layer.is_one = put_as<Real>(uploader, label, is_one);
  const Matrix scores = inward(as_query) * inward(as_key).transposed();
  const Matrix outward = inward(as_value) * folded.outward();
  layer.scores = put(scores, inputs, inputs);
  layer.scores_transposed = put(scores.transposed(), inputs, inputs);
  layer.outward = put(outward, inputs, width);
  layer.outward_transposed = put(outward.transposed(), width, inputs);
  for (int role = 0; d.attention.normalize && role < roles; ++role) {
    const Matrix weights = inward(role);
    layer.roots[role] = put(lower_triangle(weights), inputs, inputs);
    layer.grams[role] = put(weights * weights.transposed(), inputs, inputs);
  }
  if (restore != nullptr) {
    const Matrix skip = *restore * folded.skip();
    layer.skip = put(skip, inputs, width);
    layer.skip_transposed = put(skip.transposed(), width, inputs);
  }
  return layer;
}

}  // namespace

AttentionRules rules_of(const Descriptor& d) {
  const Attention& attention = d.attention;
  return {static_cast<int>(attention.layers.size()),
          attention.layers[0].query.inputs,
          attention.layers[0].query.outputs,
          attention.length_floor,
          attention.normalize,
          d.smooth,
          attention.dotr,
          attention.mask_diagonal};
}

template <class Real>
const ProductLayer<Real>* upload_product_layers(const Descriptor& d, Uploader& uploader) {
  const auto put = [&](const Matrix& m) { return put_as<Real>(uploader, label, m.values); };
  const int channels = rules_of(d).channels;
  std::vector<ProductLayer<Real>> layers;
  for (std::size_t i = 0; i < d.attention.layers.size(); ++i) {
    const FoldedLayer folded(d.attention.layers, i);
    ProductLayer<Real>& layer = layers.emplace_back();
    static_cast<LayerConstants<Real>&>(layer) = folded.constants<Real>(channels, uploader);
    for (int role = 0; role < roles; ++role) {
      layer.inward[role] = put(folded.inward(role));
      layer.inward_transposed[role] = put(folded.inward(role).transposed(channels));
    }
    layer.outward = put(folded.outward());
    layer.outward_transposed = put(folded.outward().transposed());
  }
  return uploader.put("dptab::attention::layers", layers);
}

template <class Real>
const TileLayer<Real>* upload_tile_layers(const Descriptor& d, int width, Uploader& uploader) {
  std::vector<TileLayer<Real>> layers;
  layers.reserve(d.attention.layers.size());
  for (std::size_t i = 0; i < d.attention.layers.size(); ++i)
    layers.push_back(upload_tile_layer<Real>(d, i, nullptr, width, width, uploader));
  return uploader.put("dptab::attention::layers", layers);
}

template <class Real>
const TileLayer<Real>* upload_reduced_layers(const Descriptor& d, const std::vector<Basis>& bases,
                                             int input_width, int width, Uploader& uploader) {
  std::vector<TileLayer<Real>> layers;
  for (const Basis& basis : bases) {
    if (!layers.empty() && !is_in_use(basis)) {
      layers.push_back(layers.back());
      continue;
    }
    Matrix restore{basis.size() + 1, basis.width + 1};
    for (int k = 0; k < basis.size(); ++k) std::copy_n(basis[k], basis.width, &restore.at(k, 0));
    restore.values.back() = 1;
    layers.push_back(upload_tile_layer<Real>(d, 0, &restore, input_width, width, uploader));
  }
  return uploader.put("dptab::attention::reduced_layers", layers);
}

template decltype(upload_reduced_layers<float>) upload_reduced_layers<float>;
template decltype(upload_reduced_layers<double>) upload_reduced_layers<double>;
template decltype(upload_product_layers<float>) upload_product_layers<float>;
template decltype(upload_product_layers<double>) upload_product_layers<double>;
template decltype(upload_tile_layers<float>) upload_tile_layers<float>;
template decltype(upload_tile_layers<double>) upload_tile_layers<double>;

}  // namespace dptab::potential::detail
