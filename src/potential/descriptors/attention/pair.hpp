#pragma once

// The weight with which row j, the query, attends to row k, the key, and its derivatives. With the
// gates s and the scaled product z of the two, both forms of attention are
//
//   logit = s_j (z s_k + shift (s_k - 1)) + log mass_k,   weight = softmax(logit) s_j s_k cosine.
//
// The smooth form has a shift of 20, and a row's mass is the number of its slots. Its logits differ
// from DeePMD-kit's by a constant for each query, which keeps the largest ones near 0. The plain
// form has no shift, and no mass where the gate is 0.
//
// Products are taken of vectors as they are stored. Factors then supply their lengths, and whatever
// else they were divided by.

#include "blocks/softmax_terms.hpp"
#include "potential/descriptors/attention/rows.hpp"

namespace dptab::potential::detail {

inline constexpr double smooth_shift = 20;

template <class Real>
struct alignas(16) Query {
  Real direction[3];
  Real gate;
  Real factor;  ///< of its products with keys
  // Only on the way back.
  Real log_sum;
  Real gradient_factor;  ///< of the products of dE/d(its sum of values) with values
  Real mean_gradient;    ///< the sum over the keys of weight * dE/dweight
};

template <class Real>
struct alignas(16) Key {
  Real direction[3];
  Real gate;
  Real factor;
  Real value_factor;
  Real lag;  ///< shift (gate - 1)
  Real log_mass;
};

/// The values in a query or a key.
inline constexpr int per_record = sizeof(Key<float>) / sizeof(float);
static_assert(sizeof(Query<float>) == sizeof(Key<float>));

/// A row in both roles, with factors of 1.
template <class Real>
struct RowRoles {
  Query<Real> query;
  Key<Real> key;

  KOKKOS_FORCEINLINE_FUNCTION RowRoles(const AttentionRules& rules, const AttentionSlot& slot)
      : query{{1, 0, 0}, static_cast<Real>(slot.gate), 1, 0, 1, 0}, key{{1, 0, 0}, query.gate, 1,
                                                                        1,         0,          0} {
    const double mass = rules.smooth ? slot.copies : slot.gate;
    if (mass != 1) key.log_mass = std::log(static_cast<Real>(mass));
    if (rules.smooth) key.lag = static_cast<Real>(smooth_shift * (slot.gate - 1));
    if (!rules.dotr) return;
    const double inverse = slot.inverse_length(rules.length_floor);
    DPTAB_UNROLL
    for (int c = 0; c < 3; ++c)
      query.direction[c] = key.direction[c] = static_cast<Real>(slot.r[c + 1] * inverse);
  }
};

/// What gives a query, a key or a value unit length.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_length(const AttentionRules& rules, Real square) {
  const Real length = std::sqrt(square);
  const auto floor = static_cast<Real>(rules.length_floor);
  return 1 / (length < floor ? floor : length);
}

/// The derivative through a vector's length is the vector times this. `by_log_factor` is the
/// derivative by the logarithm of `inverse`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real through_length(const AttentionRules& rules, Real inverse,
                                                Real by_log_factor) {
  const bool matters = rules.normalize && inverse < 1 / static_cast<Real>(rules.length_floor);
  return matters ? -by_log_factor * inverse * inverse : 0;
}

/// `RowNotes::log_sum`, from the sum of exp(logit - shift).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log_sum_of(Real shift, Real sum) {
  return softmax_shift(shift + std::log(sum));
}

/// The derivatives by what a row has as a query or as a key, summed over its partners.
template <class Real>
struct RowGradient {
  Real direction[3];
  Real gate;
  Real log_factor;
  Real log_value_factor;  ///< only of a key
};

template <class Real>
struct PairGradient {
  Real by_product;        ///< dE/d(the product of the stored query and key)
  Real value_share;       ///< dE/d(stored value) gets this much of the query's stored gradient
  RowGradient<Real> row;  ///< of the query or of the key
};

template <class Real>
class Pair {
 public:
  /// A `masked` pair takes part in the softmax, but has no weight.
  KOKKOS_FORCEINLINE_FUNCTION Pair(const Query<Real>& query, const Key<Real>& key, Real product,
                                   bool masked)
      : query_(query),
        key_(key),
        z_(product * query.factor * key.factor),
        kept_(masked ? 0 : 1),
        cosine_(query.direction[0] * key.direction[0] + query.direction[1] * key.direction[1] +
                query.direction[2] * key.direction[2]) {}

  KOKKOS_FORCEINLINE_FUNCTION Real logit() const { return query_.gate * ungated() + key_.log_mass; }

  /// The stored value enters the query's sum with the softmax times this.
  KOKKOS_FORCEINLINE_FUNCTION Real after_softmax() const {
    return query_.gate * key_.gate * kept_ * cosine_ * key_.value_factor;
  }

  /// `product` is that of the query's stored gradient with the stored value. The derivative by the
  /// gate is that of the smooth form; the plain one has no use for it.
  template <bool OfKey>
  KOKKOS_FORCEINLINE_FUNCTION PairGradient<Real> gradient(Real product) const {
    const Real softmax = exp_of_nonpositive(logit() - query_.log_sum);
    const Real gates = query_.gate * key_.gate;
    const Real share = softmax * kept_ * query_.gradient_factor * key_.value_factor;
    const Real by_cosine = share * product * gates;
    const Real by_logit = by_cosine * cosine_ - softmax * query_.mean_gradient;
    const Real by_gates = share * product * cosine_;
    const Real by_z = by_logit * gates;
    const Real* partner = OfKey ? query_.direction : key_.direction;
    const Real by_gate = OfKey ? (by_logit * (z_ + Real{smooth_shift}) + by_gates) * query_.gate
                               : by_logit * ungated() + by_gates * key_.gate;
    return {by_z * query_.factor * key_.factor,
            share * gates * cosine_,
            {{by_cosine * partner[0], by_cosine * partner[1], by_cosine * partner[2]},
             by_gate,
             by_z * z_,
             OfKey ? by_cosine * cosine_ : 0}};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Real ungated() const { return z_ * key_.gate + key_.lag; }

  const Query<Real>& query_;
  const Key<Real>& key_;
  Real z_;
  Real kept_;
  Real cosine_;
};

/// The gradient of a pair from the side of its first argument.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION PairGradient<Real> gradient_of(const Query<Real>& query,
                                                           const Key<Real>& key, Real score,
                                                           Real product, bool masked) {
  return Pair<Real>(query, key, score, masked).template gradient<false>(product);
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION PairGradient<Real> gradient_of(const Key<Real>& key,
                                                           const Query<Real>& query, Real score,
                                                           Real product, bool masked) {
  return Pair<Real>(query, key, score, masked).template gradient<true>(product);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION RowGradient<Real> operator+(const RowGradient<Real>& a,
                                                        const RowGradient<Real>& b) {
  return {{a.direction[0] + b.direction[0], a.direction[1] + b.direction[1],
           a.direction[2] + b.direction[2]},
          a.gate + b.gate,
          a.log_factor + b.log_factor,
          a.log_value_factor + b.log_value_factor};
}

}  // namespace dptab::potential::detail
