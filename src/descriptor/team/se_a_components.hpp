#pragma once

#include <type_traits>

#include "descriptor/arrays.hpp"
#include "descriptor/team/row_pack.hpp"

namespace dptab::detail {

template <int Value>
using Int = std::integral_constant<int, Value>;

/// Calls `body(basis, pack size)` with compile-time constants. A basis beyond 4 fills the
/// registers with one channel per lane.
template <class Real, class Body, class... T>
void with_basis_and_pack_size(const SeAArrays<Real>& in, const Body& body, const T*... arrays) {
  switch (in.basis) {
    case 9:
      return body(Int<9>{}, Int<1>{});
    case 16:
      return body(Int<16>{}, Int<1>{});
    case 25:
      return body(Int<25>{}, Int<1>{});
    default:
      return with_pack_size<Real>(
          in.table.width, [&](auto n) { body(Int<4>{}, n); }, in.em, in.two_embed, arrays...);
  }
}

/// The components of one slot of `em`, N at a time.
template <int Basis, int N, Access How, class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION void load_components(const Team& team, const Real* em,
                                                 Real (&components)[Basis]) {
  DPTAB_UNROLL
  for (int c = 0; c < Basis; c += N) {
    const auto pack = load_pack<N, How>(team, em + c);
    DPTAB_UNROLL
    for (int i = 0; i < N; ++i) components[c + i] = pack[i];
  }
}

/// Writes zeros for the slots that the fold has left out, as thread `rank` of `threads`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void clear_folded_tail(const SeAArrays<Real>& in,
                                                   const SeADerivativeArrays<Real>& dy_d,
                                                   Index atom, const Fold& fold, int rank,
                                                   int threads) {
  const Index first = atom * in.per_atom + fold.used;
  const Index slots = fold.slots - fold.used;
  const auto clear = [&](Real* array, Index per_slot) {
    DPTAB_NO_UNROLL
    for (Index i = rank; i < slots * per_slot; i += threads) array[first * per_slot + i] = 0;
  };
  clear(dy_d.em_x, 1);
  clear(dy_d.em, in.basis);
  if (in.two_embed != nullptr) clear(dy_d.two_embed, in.table.width);
}

}  // namespace dptab::detail
