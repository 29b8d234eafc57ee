#pragma once

// One atom through the attention layers and back, by a whole team: plain matrix products, and
// between them passes in which a wave takes a row. It serves any shape on any space.

#include "blocks/row_moments.hpp"
#include "potential/dense/team_product.hpp"
#include "potential/descriptors/attention/pair.hpp"
#include "potential/descriptors/attention/weights.hpp"

namespace dptab::potential::detail {

/// The sizes, in values, of the arrays that `LayersByProducts` needs besides an atom's rows. Each
/// is a multiple of 16 bytes.
struct ProductSizes {
  Index vectors;  ///< (rows, hidden)
  Index square;   ///< (rows, rows)
  Index records;  ///< of all rows in one role

  KOKKOS_FORCEINLINE_FUNCTION ProductSizes(const AttentionRules& rules, Index capacity)
      : vectors(round_up<Index>(capacity * rules.hidden, 4)),
        square(round_up<Index>(capacity * capacity, 4)),
        records(per_record * capacity) {}

  /// What a layer keeps for the way back: queries, keys and values, and the products of the first
  /// two.
  KOKKOS_FORCEINLINE_FUNCTION Index kept_by_layer() const { return roles * vectors + square; }
  KOKKOS_FORCEINLINE_FUNCTION Index temporary() const {
    return 2 * records + 2 * vectors + 3 * square;
  }
};

template <class Team, class Real>
class LayersByProducts {
 public:
  /// The rows' stride is the number of channels.
  KOKKOS_FORCEINLINE_FUNCTION LayersByProducts(const Team& team, const AttentionRules& rules,
                                               const ProductLayer<Real>* layers,
                                               const AtomRows<Real>& rows, Real* kept,
                                               Real* temporary)
      : team_(team),
        rules_(rules),
        layers_(layers),
        rows_(rows),
        sizes_(rules, rows.capacity),
        kept_(kept),
        queries_(reinterpret_cast<Query<Real>*>(temporary)),
        keys_(reinterpret_cast<Key<Real>*>(temporary + sizes_.records)),
        sums_(temporary + 2 * sizes_.records),
        spare_(sums_ + sizes_.vectors),
        squares_(spare_ + sizes_.vectors) {}

  /// Both end in a barrier.
  KOKKOS_FUNCTION void forward() const {
    const int n = rows_.count;
    for (int l = 0; l < rules_.layers; ++l) {
      for (int role = 0; role < roles; ++role) project(l, role);
      describe_rows(l);
      transpose(vectors(l, as_key), rules_.hidden, spare_);
      multiply({vectors(l, as_query), spare_, products(l), n, rules_.hidden, n, false});
      each_row([&](int j) { weigh(l, j); });
      multiply({square(0), vectors(l, as_value), sums_, n, n, rules_.hidden, false});
      multiply({sums_, layers_[l].outward, rows_.state(l + 1), n, rules_.hidden, rules_.channels,
                false});
      each_row([&](int j) { standardize(l, j); });
    }
  }

  KOKKOS_FUNCTION void backward() const {
    const int n = rows_.count;
    const int hidden = rules_.hidden;
    for (int l = rules_.layers - 1; l >= 0; --l) {
      const ProductLayer<Real>& layer = layers_[l];
      describe_rows(l);
      each_row([&](int j) { unstandardize(l, j); });
      multiply(
          {rows_.gradient, layer.outward_transposed, sums_, n, rules_.channels, hidden, false});
      each_row([&](int j) {
        Real* gradient = rows_.gradient + j * rows_.stride;
        each_of(rules_.channels, [&](int m) { gradient[m] *= layer.skip_scale[m]; });
      });
      transpose(vectors(l, as_value), hidden, spare_);
      multiply({sums_, spare_, square(0), n, hidden, n, false});
      // The keys' side reads the same two matrices by columns.
      transpose(products(l), n, square(1));
      transpose(square(0), n, square(2));
      // As a lambda, GCC would leave this out of the copy that it compiles for AVX2.
      for (int j = team_.wave(); j < n; j += team_.waves()) {
        differentiate<false>(l, j, products(l), square(0));
        differentiate<true>(l, j, square(1), square(2));
      }
      team_.barrier();
      for (int role = 0; role < roles; ++role) {
        const Real* left = role == as_query ? products(l) : square(role);
        const Real* right = role == as_value ? sums_ : vectors(l, as_key - role);
        multiply({left, right, spare_, n, n, hidden, false});
        each_row([&](int j) {
          const Real factor = rows_.notes_of(l)[j].inverse_lengths[role];
          const Real* own = vectors(l, role) + j * hidden;
          Real* gradient = spare_ + j * hidden;
          each_of(hidden, [&](int i) { gradient[i] += factor * own[i]; });
        });
        multiply({spare_, layer.inward_transposed[role], rows_.gradient, n, hidden, rules_.channels,
                  true});
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void project(int l, int role) const {
    const int hidden = rules_.hidden;
    const Real* weights = layers_[l].inward[role];
    const Real* bias = weights + rules_.channels * hidden;
    multiply(
        {rows_.state(l), weights, vectors(l, role), rows_.count, rules_.channels, hidden, false});
    each_row([&](int j) {
      Real* vector = vectors(l, role) + j * hidden;
      const Real square = sum_of(hidden, [&](int i) {
        vector[i] += bias[i];
        return vector[i] * vector[i];
      });
      if (team_.lane() > 0) return;
      rows_.notes_of(l)[j].inverse_lengths[role] =
          rules_.normalize ? inverse_length(rules_, square) : 1;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void describe_rows(int l) const {
    for (int j = team_.rank(); j < rows_.count; j += team_.size()) {
      const Real* inverse = rows_.notes_of(l)[j].inverse_lengths;
      RowRoles<Real> row(rules_, rows_.slots[j]);
      row.query.factor = layers_[l].scaling * inverse[as_query];
      row.key.factor = inverse[as_key];
      row.key.value_factor = inverse[as_value];
      queries_[j] = row.query;
      keys_[j] = row.key;
    }
    team_.barrier();
  }

  /// Row j of the first square gets the factors of the values.
  KOKKOS_FORCEINLINE_FUNCTION void weigh(int l, int j) const {
    const int n = rows_.count;
    const Query<Real> query = queries_[j];
    const Key<Real>* keys = keys_;
    const int masked = rules_.mask_diagonal ? j : -1;
    const Real* product = products(l) + j * n;
    Real* weights = square(0) + j * n;
    Real* logits = square(1) + j * n;
    each_of(n, [&](int k) {
      const Pair<Real> pair(query, keys[k], product[k], k == masked);
      logits[k] = pair.logit();
      weights[k] = pair.after_softmax();
    });
    Real largest = -Real{INFINITY};
    for (int k = team_.lane(); k < n; k += Team::wave_size)
      largest = logits[k] > largest ? logits[k] : largest;
    const Real shift = softmax_shift(wave_reduce(team_, largest, Max{}));
    const Real sum = sum_of(n, [&](int k) {
      const Real term = exp_of_nonpositive(logits[k] - shift);
      weights[k] *= term;
      return term;
    });
    const Real factor = softmax_factor(sum);
    each_of(n, [&](int k) { weights[k] *= factor; });
    if (team_.lane() == 0) rows_.notes_of(l)[j].log_sum = log_sum_of(shift, sum);
  }

  KOKKOS_FORCEINLINE_FUNCTION void standardize(int l, int j) const {
    const int width = rules_.channels;
    const auto count = static_cast<Real>(width);
    const LayerConstants<Real> layer = layers_[l];
    const Real* x = rows_.state(l) + j * width;
    Real* y = rows_.state(l + 1) + j * width;
    each_of(width, [&](int m) { y[m] += x[m] * layer.skip_scale[m] + layer.skip_shift[m]; });
    const Real estimate = sum_of(width, [&](int m) { return y[m]; }) / count;
    const Real mean = sum_of(width, [&](int m) { return y[m] - estimate; }) / count;
    const Real squares =
        sum_of(width, [&](int m) { return (y[m] - estimate) * (y[m] - estimate); });
    const auto moments = RowMoments<Real>::from(estimate, mean, squares / count, layer.epsilon);
    each_of(width, [&](int m) { y[m] = moments.standardize(y[m]); });
    if (team_.lane() == 0) rows_.notes_of(l)[j].inverse_deviation = moments.inverse_deviation;
  }

  /// The sum of weight * dE/dweight is the product of this gradient with what attention added.
  KOKKOS_FORCEINLINE_FUNCTION void unstandardize(int l, int j) const {
    const int width = rules_.channels;
    const auto count = static_cast<Real>(width);
    const LayerConstants<Real> layer = layers_[l];
    const RowNotes<Real> notes = rows_.notes_of(l)[j];
    const Real deviation = 1 / notes.inverse_deviation;
    const Real* x = rows_.state(l) + j * width;
    const Real* z = rows_.state(l + 1) + j * width;
    Real* g = rows_.gradient + j * width;
    const Real mean_g = sum_of(width, [&](int m) { return g[m]; }) / count;
    const Real mean_gz = sum_of(width, [&](int m) { return g[m] * z[m]; }) / count;
    const Real mean_gradient = sum_of(width, [&](int m) {
      g[m] = before_standardizing(g[m], z[m], mean_g, mean_gz, notes.inverse_deviation);
      return g[m] * (z[m] * deviation - (x[m] * layer.skip_scale[m] + layer.skip_shift[m]));
    });
    if (team_.lane() > 0) return;
    queries_[j].log_sum = notes.log_sum;
    queries_[j].mean_gradient = mean_gradient;
  }

  /// Takes row j as a query or as a key. Its `scores` become dE/dscores, and a key's `gradients`
  /// the shares of its value. The notes' inverse lengths become the factors of `through_length`.
  template <bool OfKey>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate(int l, int j, Real* scores,
                                                 Real* gradients) const {
    const int n = rows_.count;
    const Query<Real>* queries = queries_;
    const Key<Real>* keys = keys_;
    const Query<Real> own_query = queries[j];
    const Key<Real> own_key = keys[j];
    const int masked = rules_.mask_diagonal ? j : -1;
    scores += j * n;
    gradients += j * n;
    const auto replace = [&](int k) {
      const PairGradient<Real> found =
          OfKey ? gradient_of(own_key, queries[k], scores[k], gradients[k], k == masked)
                : gradient_of(own_query, keys[k], scores[k], gradients[k], k == masked);
      scores[k] = found.by_product;
      if (OfKey) gradients[k] = found.value_share;
      return found.row;
    };
    Real x = 0;
    Real y = 0;
    Real z = 0;
    Real gate = 0;
    Real factor = 0;
    Real value = 0;
    DPTAB_SIMD_SUM(x, y, z, gate, factor, value)
    for (int k = team_.lane(); k < n; k += Team::wave_size) {
      const RowGradient<Real> row = replace(k);
      x += row.direction[0];
      y += row.direction[1];
      z += row.direction[2];
      gate += row.gate;
      factor += row.log_factor;
      value += row.log_value_factor;
    }
    const auto sums = wave_reduce(team_, RowGradient<Real>{{x, y, z}, gate, factor, value}, Sum{});
    if (team_.lane() > 0) return;
    rows_.slots[j].add(rules_, sums.gate, sums.direction);
    Real* inverse = rows_.notes_of(l)[j].inverse_lengths;
    const int role = OfKey ? as_key : as_query;
    inverse[role] = through_length(rules_, inverse[role], sums.log_factor);
    if (OfKey) inverse[as_value] = through_length(rules_, inverse[as_value], sums.log_value_factor);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real* vectors(int l, int role) const {
    return kept_ + l * sizes_.kept_by_layer() + role * sizes_.vectors;
  }
  KOKKOS_FORCEINLINE_FUNCTION Real* products(int l) const { return vectors(l, roles); }
  KOKKOS_FORCEINLINE_FUNCTION Real* square(int index) const {
    return squares_ + index * sizes_.square;
  }

  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Product<Real>& product) const {
    multiply_by_team(team_, product);
  }

  KOKKOS_FORCEINLINE_FUNCTION void transpose(const Real* from, int columns, Real* to) const {
    const int n = rows_.count;
    for (int i = team_.wave(); i < columns; i += team_.waves())
      each_of(n, [&](int j) { to[i * n + j] = from[j * columns + i]; });
    team_.barrier();
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_row(const Body& body) const {
    for (int j = team_.wave(); j < rows_.count; j += team_.waves()) body(j);
    team_.barrier();
  }

  /// A lane gets the same `i` in each of these two, so they need no synchronisation.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_of(int count, const Body& body) const {
    DPTAB_SIMD
    for (int i = team_.lane(); i < count; i += Team::wave_size) body(i);
  }
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION Real sum_of(int count, const Term& term) const {
    Real sum = 0;
    DPTAB_SIMD_SUM(sum)
    for (int i = team_.lane(); i < count; i += Team::wave_size) sum += term(i);
    return wave_reduce(team_, sum, Sum{});
  }

  const Team& team_;
  AttentionRules rules_;
  const ProductLayer<Real>* layers_;
  AtomRows<Real> rows_;
  ProductSizes sizes_;
  Real* kept_;
  Query<Real>* queries_;
  Key<Real>* keys_;
  Real* sums_;   ///< (rows, hidden): each query's sum of values, or the derivatives by those
  Real* spare_;  ///< as large
  Real* squares_;
};

}  // namespace dptab::potential::detail
