#pragma once

// The checked arguments of a call as raw pointers, which is how loops and kernels take them.

#include <dptab/descriptor/se_a_arguments.hpp>
#include <dptab/table/table.hpp>

namespace dptab::detail {

/// A table and its inputs: `per_atom` values for each of `atoms` atoms.
template <class Real>
struct Lookups {
  PackedTable<Real> table;
  const Real* x;
  Index atoms;
  int per_atom;

  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return atoms * per_atom; }
};

template <class Real, int Rank, class MemorySpace>
Lookups<Real> lookups_of(const Table<Real, MemorySpace>& table,
                         const ArrayRef<const Real, Rank, MemorySpace>& x) {
  const Index per_atom = Rank == 2 ? x.extent(1) : x.extent(1) * x.extent(Rank - 1);
  return {table.packed(), x.data(), x.extent(0), static_cast<int>(per_atom)};
}

/// Whether a slot may stand for the rest of an atom whose last input is `last_x`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_padding(Real x, Real last_x, const Real* em) {
  return x == last_x && em[1] == 0 && em[2] == 0 && em[3] == 0;
}

template <class Real>
struct SeAArrays : Lookups<Real> {
  const Real* em;
  const Real* two_embed;  ///< null when omitted
  int basis;
  bool is_sorted;

  KOKKOS_FORCEINLINE_FUNCTION bool starts_padding(Index slot, Real last_x) const {
    return is_padding(this->x[slot], last_x, em + slot * basis);
  }
};

template <class Real, class MemorySpace>
SeAArrays<Real> arrays_of(const Table<Real, MemorySpace>& table,
                          const SeAInputs<Real, MemorySpace>& inputs) {
  return {lookups_of(table, inputs.em_x), inputs.em.data(), inputs.two_embed.data(),
          static_cast<int>(inputs.em.extent(2)), inputs.is_sorted};
}

template <class T>
struct SeADerivativeArrays {
  T* em_x = nullptr;
  T* em = nullptr;
  T* two_embed = nullptr;
};

template <class T, class MemorySpace>
SeADerivativeArrays<T> arrays_of(const SeADerivatives<T, MemorySpace>& arrays) {
  return {arrays.em_x.data(), arrays.em.data(), arrays.two_embed.data()};
}

/// The slots of an atom that count: the first `used`, of which the last stands for all the rest.
struct Fold {
  int used;
  int slots;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real weight(int slot) const {
    return slot + 1 == used ? static_cast<Real>(slots - slot) : Real(1);
  }
};

/// The two parts of se_t's derivative: of grad or, with a const T, the direction of grad_grad.
template <class T>
struct SeTDerivativeArrays {
  T* em_x = nullptr;
  T* em = nullptr;
};

}  // namespace dptab::detail
