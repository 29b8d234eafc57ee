#pragma once

#include "core/host_loop.hpp"
#include "descriptor/arrays.hpp"

namespace dptab::detail {

/// Calls `body(input, its location, the next one's row or -1)` for a range of inputs. They are
/// located in batches, so that the divisions overlap instead of holding up each row's loads.
template <class Real, class Body>
void for_each_located(const Lookups<Real>& in, Index begin, Index end, const Body& body) {
  constexpr int batch = 64;
  Location<Real> located[batch + 1];
  for (; begin < end; begin += batch) {
    const auto count = static_cast<int>(std::min<Index>(batch, end - begin));
    for (int i = 0; i < count; ++i) located[i] = in.table.grid.locate(in.x[begin + i]);
    located[count].row = -1;
    for (int i = 0; i < count; ++i) body(begin + i, located[i], located[i + 1].row);
  }
}

template <class Space, class Real, class Body>
void for_each_atom(const Space& space, const char* label, const Lookups<Real>& in,
                   const Body& body) {
  const Index work = Index{in.per_atom} * in.table.width;
  for_each_block(space, label, in.atoms, work, [=](Index begin, Index end) {
    for (Index atom = begin; atom < end; ++atom) body(atom);
  });
}

/// Calls `body(input, its location)` for every input, regardless of atoms.
template <class Space, class Real, class Body>
void for_each_input(const Space& space, const char* label, const Lookups<Real>& in,
                    const Body& body) {
  for_each_block(space, label, in.count(), in.table.width, [=](Index begin, Index end) {
    for_each_located(in, begin, end, [&](Index input, Location<Real> at, int) { body(input, at); });
  });
}

}  // namespace dptab::detail
