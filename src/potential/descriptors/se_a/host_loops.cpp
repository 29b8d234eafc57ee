#include "potential/descriptors/se_a/host_loops.hpp"

#include "potential/descriptors/host_slots.hpp"
#include "potential/descriptors/se_a/host_moments.hpp"

namespace dptab::potential::detail {
namespace {

template <class Real>
using Rows = Real[4][max_tabulated_channels + axis_slice];

/// Between the slots of one part of a centre's descriptor and its moments. A table is zero beyond
/// the functions that a slot has, so the last vector may reach past them.
template <class Real, int Bytes, bool Gated>
class Part {
  using Vector = HostVector<Real, Bytes>;
  using Tile = SlotTile<Real>;
  static constexpr int lanes = Bytes / sizeof(Real);

  struct Staged {
    Pack<Real, 4> r;
    NestedPlace<Real> at;
    Real gate;
    const Real* strip;
  };

 public:
  DPTAB_HOST_INLINE Part(const SeAArrays<Real>& arrays, Index centre, int part)
      : d_(arrays.d),
        slots_(arrays.d, arrays.chunk, centre, part),
        functions_(d_.first_function[part + 1] - d_.first_function[part]) {}

  /// Adds to `moments`, and returns how many functions the slots have.
  DPTAB_HOST_INLINE int sum(Rows<Real>& moments) const {
    int reach = 0;
    for (int begin = 0; begin < slots_.count; begin += Tile::most) {
      const Tile tile(slots_, d_.cutoff, begin, slots_.count);
      Staged staged[Tile::most];
      const int most = stage(tile, true, staged);
      for (int first = 0; first < most; first += lanes)
        sum_vector(staged, tile.count(), first, moments);
      reach = std::max(reach, most);
    }
    return reach;
  }

  /// The part's functions start at `offset` in `dE_dP`.
  DPTAB_HOST_INLINE void write_gradients(const Rows<Real>& dE_dP, int offset, bool add) const {
    for (int begin = 0; begin < slots_.neighbours; begin += Tile::most) {
      const Tile tile(slots_, d_.cutoff, begin, slots_.neighbours);
      Staged staged[Tile::most];
      stage(tile, false, staged);
      tile.write_gradients(add, [&](int j, Pack<Real, 4>& dE_dR, Real& dE_dgate) {
        differentiate(staged[j], dE_dP, offset, dE_dR, dE_dgate);
        if (Gated && d_.cutoff.has_gate_radius()) slots_.move_gate(begin + j, dE_dR, dE_dgate);
      });
    }
  }

 private:
  /// In a loop of their own, the lookups of different slots overlap. Returns the most functions.
  DPTAB_HOST_INLINE int stage(const Tile& tile, bool weighted, Staged* staged) const {
    int most = 0;
    for (int j = 0; j < tile.count(); ++j) {
      const WeightedSlot<Real> slot = tile[j];
      staged[j] = {
          scaled_environment<Real>(slot, weighted ? slot.weight : 1), slots_.locate_nested(slot),
          slot.gate,
          Gated ? d_.strips + Index{slots_.first_pair + slot.type} * d_.table.width : nullptr};
      most = std::max(most, staged[j].at.functions);
    }
    // All parts share the table of zeros, which counts the functions of the first.
    return std::min(most, functions_);
  }

  DPTAB_HOST_INLINE void sum_vector(const Staged* staged, int count, int first,
                                    Rows<Real>& moments) const {
    Vector sums[4];
    for (int c = 0; c < 4; ++c) sums[c] = load_vector<Bytes>(moments[c] + first);
    for (const Staged* slot = staged; slot < staged + count; ++slot) {
      if (slot->at.functions <= first) continue;
      const Place<Real> place = slot->at.place;
      Vector value =
          Quintics<Real, Bytes, axis_slice>(d_.table, place.start, first).value(place.offset);
      if constexpr (Gated) value *= 1 + slot->gate * load_vector<Bytes>(slot->strip + first);
      for (int c = 0; c < 4; ++c) sums[c] += slot->r[c] * value;
    }
    for (int c = 0; c < 4; ++c) store_vector(moments[c] + first, sums[c]);
  }

  DPTAB_HOST_INLINE void differentiate(const Staged& slot, const Rows<Real>& dE_dP, int offset,
                                       Pack<Real, 4>& dE_dR, Real& dE_dgate) const {
    const Place<Real> place = slot.at.place;
    Vector sums[4] = {};
    [[maybe_unused]] Vector by_gate = {};
    for (int first = 0; first < slot.at.functions; first += lanes) {
      Vector value;
      Vector slope;
      Quintics<Real, Bytes, axis_slice>(d_.table, place.start, first)
          .evaluate(place.offset, value, slope);
      Vector weights[4];
      for (int c = 0; c < 4; ++c) weights[c] = load_vector<Bytes>(dE_dP[c] + offset + first);
      const Vector dE_dg = slot.r[0] * weights[0] + slot.r[1] * weights[1] +
                           slot.r[2] * weights[2] + slot.r[3] * weights[3];
      if constexpr (Gated) {
        const Vector strip = load_vector<Bytes>(slot.strip + first);
        by_gate += dE_dg * value * strip;
        value *= 1 + slot.gate * strip;
        slope *= 1 + slot.gate * strip;
      }
      sums[0] += value * weights[0] + slope * dE_dg;
      for (int c = 1; c < 4; ++c) sums[c] += value * weights[c];
    }
    for (int c = 0; c < 4; ++c) dE_dR[c] = sum_of_lanes<Real>(sums[c]);
    if constexpr (Gated) dE_dgate = sum_of_lanes<Real>(by_gate);
  }

  const TabulatedDescriptor<Real>& d_;
  Slots<Real> slots_;
  int functions_;
};

/// Calls `body(part)` with the `Part` that suits the descriptor.
template <int Bytes, class Real, class Body>
DPTAB_HOST_INLINE void with_part(const SeAArrays<Real>& arrays, Index centre, int part,
                                 const Body& body) {
  if (arrays.d.strips != nullptr) return body(Part<Real, Bytes, true>(arrays, centre, part));
  body(Part<Real, Bytes, false>(arrays, centre, part));
}

template <int Bytes, class Real, class Body>
DPTAB_HOST_INLINE void with_moments(const SeAArrays<Real>& arrays, Index centre, const Reach* reach,
                                    const Body& body) {
  if (arrays.d.axis % 4 != 0) return body(HostMoments<Real, 1>(arrays, centre, reach));
  body(HostMoments<Real, std::min<int>(4, Bytes / sizeof(Real))>(arrays, centre, reach));
}

template <int Bytes, class Real>
DPTAB_HOST_INLINE void forward(const SeAArrays<Real>& arrays, Index centre, Reach* reach) {
  const TabulatedDescriptor<Real>& d = arrays.d;
  const ProductRow* rows = arrays.product_rows(centre);
  const auto column_of = [&](int k) { return k < d.functions ? rows[k].first : d.products; };
  for (int part = 0; part < d.parts; ++part) {
    const int offset = d.first_function[part];
    const int count = d.first_function[part + 1] - offset;
    alignas(64) Rows<Real> moments;
    for (Real* row : moments) std::fill_n(row, round_up(count, axis_slice), 0);
    with_part<Bytes>(arrays, centre, part, [&](const auto& slots) {
      const int functions = slots.sum(moments);
      reach[part] = {functions, column_of(offset + functions), column_of(offset + count)};
    });
    for (int c = 0; c < 4; ++c)
      std::copy_n(moments[c], count,
                  arrays.kept_moments(centre) + c * arrays.moment_count() + offset);
  }
  with_moments<Bytes>(arrays, centre, reach, [](const auto& moments) { moments.write_columns(); });
}

template <int Bytes, class Real>
DPTAB_HOST_INLINE void backward(const SeAArrays<Real>& arrays, Index centre, const Reach* reach,
                                bool add) {
  const TabulatedDescriptor<Real>& d = arrays.d;
  alignas(64) Rows<Real> dE_dP;
  for (Real* row : dE_dP) std::fill_n(row, d.functions + axis_slice, 0);
  with_moments<Bytes>(arrays, centre, reach,
                      [&](const auto& moments) { moments.differentiate(dE_dP); });
  for (int part = 0; part < d.parts; ++part) {
    with_part<Bytes>(arrays, centre, part, [&](const auto& slots) {
      slots.write_gradients(dE_dP, d.first_function[part], add);
    });
  }
}

}  // namespace

template <class Real>
void se_a_forward_on_host(const SeAArrays<Real>& arrays, Reach* reached, Index begin, Index end) {
  with_vectors_of(widest_vector_bytes(), [&](auto bytes) {
    const SeAArrays<Real> own = arrays;  // which no store can change
    for (Index centre = begin; centre < end; ++centre)
      forward<decltype(bytes)::value>(own, centre, reached + centre * own.d.parts);
  });
}

template <class Real>
void se_a_backward_on_host(const SeAArrays<Real>& arrays, const Reach* reached, bool add,
                           Index begin, Index end) {
  with_vectors_of(widest_vector_bytes(), [&](auto bytes) {
    const SeAArrays<Real> own = arrays;
    for (Index centre = begin; centre < end; ++centre)
      backward<decltype(bytes)::value>(own, centre, reached + centre * own.d.parts, add);
  });
}

template decltype(se_a_forward_on_host<float>) se_a_forward_on_host<float>;
template decltype(se_a_forward_on_host<double>) se_a_forward_on_host<double>;
template decltype(se_a_backward_on_host<float>) se_a_backward_on_host<float>;
template decltype(se_a_backward_on_host<double>) se_a_backward_on_host<double>;

}  // namespace dptab::potential::detail
